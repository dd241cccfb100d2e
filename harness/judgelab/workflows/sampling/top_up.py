"""An item's chance of entering a sample that was drawn in two steps."""

from typing import NoReturn

import polars as pl

from judgelab.model.errors import InputError


def refuse_hard_top_up() -> NoReturn:
    raise InputError(
        "Hard items must be drawn first, or the others' chances are unknown. "
        "Top up with --method random or stratified."
    )


def combined_probabilities(population: pl.DataFrame) -> pl.Series:
    """From `probability` for earlier items, and `chance` in the new draw for all the others.

    Each step's chance is the same throughout a stratum, so it is known for the other step's items.
    """
    if not population["chance"].has_nulls():
        return population["chance"]
    earlier = pl.col("chance").is_null()
    fixed = earlier & (pl.col("probability").is_null() | (pl.col("probability") == 1))
    steps = (
        population.filter(~fixed)
        .group_by("stratum")
        .agg(
            size=pl.len(),
            first=pl.col("probability").mean(),
            second=pl.col("chance").mean(),
            uneven=pl.max_horizontal(_range("probability"), _range("chance")) > 1e-9,
        )
    )
    if steps["uneven"].any():
        raise InputError(
            "The samples' probabilities differ within a stratum, so they cannot be combined. "
            "Top up with the strata that the earlier sample was drawn with."
        )
    first = pl.col("first").fill_null(_chance_in_missed_strata(steps))
    steps = steps.select("stratum", both=first + (1 - first) * pl.col("second").fill_null(1))
    joined = population.join(steps, on="stratum", how="left", maintain_order="left")
    return joined.select(pl.when(fixed).then("probability").otherwise("both")).to_series()


def _range(column: str) -> pl.Expr:
    return (pl.col(column).max() - pl.col(column).min()).fill_null(0)


def _chance_in_missed_strata(steps: pl.DataFrame) -> pl.Expr:
    """The first step gave every item one chance, or else every stratum one number of places."""
    seen = steps.drop_nulls("first")
    if seen.is_empty():
        return pl.lit(0.0)
    if seen.select(_range("first") < 1e-9).item():
        return pl.lit(seen["first"][0])
    return ((seen["first"] * seen["size"]).max() / pl.col("size")).clip(0, 1)
