"""Counts that let a person see whether their files were understood."""

from collections.abc import Sequence
from itertools import combinations

import polars as pl

from judgelab.model.result import Row
from judgelab.model.rubric import Rubric
from judgelab.model.tables import Items

_MOST_RATERS_PAIRED = 12


def raters(labels: pl.DataFrame) -> list[Row]:
    """The busiest first. Anonymous raters are together in one row, whose `rater` is null."""
    counts = labels.group_by("rater").agg(labels=pl.len(), items=pl.col("item_id").n_unique())
    return counts.sort("labels", "rater", descending=[True, False]).to_dicts()


def criteria(labels: pl.DataFrame, rubric: Rubric) -> list[Row]:
    rows = []
    for name, criterion in rubric.criteria.items():
        own = labels.select("item_id", "rater", "role").filter(labels["criterion"] == name)
        rated = own.filter(pl.col("role") == "rater")
        # A rater who came back in a later round is still one rater.
        people = pl.col("rater").drop_nulls().n_unique() + pl.col("rater").null_count()
        per_item = rated.group_by("item_id").agg(people=people)["people"]
        rows.append(
            {
                "criterion": name,
                "scale": criterion.scale.value,
                "labels": own.height,
                "items": own["item_id"].n_unique(),
                "items_rated_twice": int((per_item > 1).sum()),
                "fewest_ratings": per_item.min(),
                "most_ratings": per_item.max(),
            }
        )
    return rows


def label_counts(labels: pl.DataFrame, rubric: Rubric) -> list[Row]:
    """Of each level, also those that no one chose. A continuous scale has none."""
    discrete = [name for name, each in rubric.criteria.items() if each.levels]
    scores = labels.select("criterion", "score").filter(pl.col("criterion").is_in(discrete))
    counts = {(c, level): n for c, level, n in scores.group_by("criterion", "score").len().rows()}
    return [
        {"criterion": name, "level": level, "labels": counts.get((name, level), 0)}
        for name, criterion in rubric.criteria.items()
        for level in criterion.levels
    ]


def overlap(labels: pl.DataFrame) -> list[Row]:
    """The items that each pair of the busiest raters have in common."""
    names = [row["rater"] for row in raters(labels) if row["rater"]][:_MOST_RATERS_PAIRED]
    seen = {name: labels["item_id"].filter(labels["rater"] == name).unique() for name in names}
    return [
        {"a": a, "b": b, "items": int(seen[a].is_in(seen[b].implode()).sum())}
        for a, b in combinations(sorted(names), 2)
    ]


def strata(items: Items, labels: pl.DataFrame, fields: Sequence[str]) -> list[Row]:
    labelled = items.ids.is_in(labels["item_id"].unique().implode())
    return [
        {"stratum": f"{field}={value}", "items": count, "labelled": with_a_label}
        for field in fields
        for value, count, with_a_label in pl.DataFrame(
            {"value": items.frame[field].fill_null("(empty)"), "labelled": labelled}
        )
        .group_by("value")
        .agg(pl.len(), pl.col("labelled").sum())
        .sort(pl.col("value").cast(pl.Float64, strict=False), "value", nulls_last=True)
        .rows()
    ]
