"""Checks human labels. An empty cell is a missing rating; anything off the scale is refused."""

from typing import Any

import polars as pl

from judgelab.ingest import rows as check
from judgelab.model.errors import Problems, quoted
from judgelab.model.rubric import Rubric
from judgelab.model.tables import LABELS, Items, conform

_SKIPPED = ["n/a", "na", "#n/a", "nan", "null"]


def checked_labels(
    files: list[pl.DataFrame], items: Items, rubric: Rubric, problems: Problems
) -> tuple[pl.DataFrame, list[str]]:
    """The labels, and a note for each kind of row that was left out."""
    if not files:
        return LABELS.to_frame(), []
    rows = check.stripped(pl.concat(files, how="diagonal"), LABELS)
    rows = check.refuse_unknown_items(rows, items.ids, problems)
    rows = check.with_known_criteria(rows, rubric, problems)
    rows = check.with_choice(rows, "role", ["rater", "adjudicator"], problems)
    rows = check.with_number(rows, "round", problems, whole=True)
    rows = rows.with_columns(
        pl.col("role").fill_null("rater"),
        pl.col("round").fill_null(1),
        level=check.scores_on_scale(rows, rubric),
    )
    off_scale = pl.col("level").is_null() & ~pl.col("score").str.to_lowercase().is_in(_SKIPPED)
    rows = check.refuse(rows, off_scale, problems, lambda row: _off_scale(row, rubric))
    rated = rows.filter(pl.col("level").is_not_null()).with_columns(score="level")
    named = rated.filter(pl.col("rater").is_not_null())
    key = ["item_id", "rater", "criterion", "round", "role"]
    labels = pl.concat(
        [
            check.without_repeats(named, key, ["score"], problems, _conflict),
            rated.filter(pl.col("rater").is_null()),
        ]
    )
    left_out = {
        "Label rows without a score, taken as skipped": rows.height - rated.height,
        "Label rows that repeat another, counted once": rated.height - labels.height,
    }
    return conform(labels, LABELS), [f"{what}: {n:,}." for what, n in left_out.items() if n]


def _off_scale(row: dict[str, Any], rubric: Rubric) -> str:
    criterion = rubric.criteria[row["criterion"]]
    kind = "a score" if criterion.range else "a level"
    return (
        f"{quoted(row['score'])} is not {kind} of {criterion.name} ({criterion.describe_scale()}). "
        "Correct it or leave the cell empty."
    )


def _conflict(row: dict[str, Any]) -> str:
    return (
        f"{quoted(row['rater'])} gave item {quoted(row['item_id'])} {quoted(row['score'])} for "
        f"{row['criterion']}, but {quoted(row['first_score'])} in {check.place(row, 'first_')}. "
        "Remove one, or give the later one a higher round."
    )
