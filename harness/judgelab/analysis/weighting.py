"""Design weights: which labels stand for the population, and for how much of it."""

from dataclasses import dataclass

import polars as pl

TARGETED = "sample=targeted"
"""The stratum under which labelled items without a usable probability are reported."""


@dataclass(frozen=True)
class Weighting:
    labels: pl.DataFrame
    """Those that the figures rest on."""
    weights: pl.DataFrame | None = None
    """`item_id` and `weight`."""
    targeted: pl.DataFrame | None = None
    """The labels that are reported apart."""
    notes: tuple[str, ...] = ()


def weigh(labels: pl.DataFrame, sample: pl.DataFrame | None) -> Weighting:
    if sample is None:
        return Weighting(labels)
    drawn = sample.drop_nulls("probability")
    is_drawn = pl.col("item_id").is_in(drawn["item_id"].implode())
    usable, targeted = labels.filter(is_drawn), labels.filter(~is_drawn)
    # Hard items are certain to be drawn, but alone they leave every other item no chance at all.
    if usable.is_empty() or drawn["arm"].eq_missing("hard").all():
        note = (
            "No labelled item was drawn by chance, so nothing is weighted: "
            "the figures describe these items, and not the population."
        )
        return Weighting(labels, notes=(note,))
    notes = ["Figures are weighted by the sample's inclusion probabilities."]
    if waiting := drawn.height - usable["item_id"].n_unique():
        notes.append(f"Sampled items without a label, which can bias them: {waiting:,}.")
    if apart := targeted["item_id"].n_unique():
        notes.append(f"Labelled items without a probability, kept apart as {TARGETED}: {apart:,}.")
    weights = drawn.select("item_id", weight=1 / pl.col("probability"))
    return Weighting(usable, weights, targeted if apart else None, tuple(notes))
