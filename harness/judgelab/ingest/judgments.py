"""Checks recorded judgments. An empty or off-scale score is a failed judgment, not an error."""

import json
import math
from typing import Any

import polars as pl

from judgelab.ingest import rows as check
from judgelab.model.errors import Problems, quoted
from judgelab.model.judgment import Status
from judgelab.model.rubric import Criterion, Rubric
from judgelab.model.tables import JUDGMENTS, Items, conform

_KEY = ["judge", "item_id", "criterion", "order", "repeat"]
_ROUNDED_SUM = 0.02  # what probabilities printed to two places may miss 1 by


def checked_judgments(
    rows: pl.DataFrame, items: Items, rubric: Rubric, problems: Problems
) -> tuple[pl.DataFrame, list[str]]:
    """The judgments, and a note for each kind of row that was left out."""
    given = set(rows.columns)
    rows = check.stripped(rows, ["item_id", "judge", "criterion", "score", "order", "repeat"])
    rows = check.stripped(rows, given & {"expected", "cost_usd", "latency_s"} | {"status"})
    rows = check.refuse_empty(rows, "judge", problems)
    rows = check.refuse_unknown_items(rows, items.ids, problems)
    rows = check.with_known_criteria(rows, rubric, problems)
    rows = check.with_choice(rows, "order", ["ab", "ba"], problems)
    rows = check.with_choice(rows, "status", list(Status), problems)
    rows = check.with_number(rows, "repeat", problems, whole=True)
    for column in sorted(given & {"expected", "cost_usd", "latency_s"}):
        rows = check.with_number(rows, column, problems)
    rows = _with_outcomes(rows, rubric).with_columns(pl.col("repeat").fill_null(0))
    if "expected" in given:
        rows = _with_expected_on_scale(rows, rubric, problems)
    if "probabilities" in given:
        rows = _with_probabilities(rows, rubric, problems)
    distinct = check.without_repeats(rows, _KEY, ["status", "score"], problems, _conflict)
    copies = rows.height - distinct.height
    notes = [f"Recorded rows that repeat another, counted once: {copies:,}."] if copies else []
    return conform(distinct, JUDGMENTS), notes


def _with_outcomes(rows: pl.DataFrame, rubric: Rubric) -> pl.DataFrame:
    status = (
        pl.when(pl.col("status") != Status.OK.value)
        .then(pl.col("status"))
        .when(pl.col("score").is_null())
        .then(pl.lit(Status.UNPARSEABLE.value))
        .when(pl.col("level").is_null())
        .then(pl.lit(Status.OUT_OF_SCALE.value))
        .otherwise(pl.lit(Status.OK.value))
    )
    rows = rows.with_columns(level=check.scores_on_scale(rows, rubric))
    rows = rows.with_columns(status=status.cast(JUDGMENTS["status"]), score="level").drop("level")
    of_a_verdict = [name for name in ("score", "expected", "probabilities") if name in rows]
    valid = pl.col("status") == Status.OK.value
    return rows.with_columns(pl.when(valid).then(name).alias(name) for name in of_a_verdict)


def _with_expected_on_scale(rows: pl.DataFrame, rubric: Rubric, problems: Problems) -> pl.DataFrame:
    off_scale = pl.any_horizontal(
        (pl.col("criterion") == name) & ~pl.col("expected").round(9).is_between(*criterion.bounds)
        for name, criterion in rubric.criteria.items()
    )

    def message(row: dict[str, Any]) -> str:
        low, high = rubric.criteria[row["criterion"]].bounds
        return (
            f"the expected score {row['expected']:g} lies outside {row['criterion']} "
            f"({low:g} to {high:g}). Correct it or clear it."
        )

    return check.refuse(rows, off_scale, problems, message)


def _with_probabilities(rows: pl.DataFrame, rubric: Rubric, problems: Problems) -> pl.DataFrame:
    typed = rows.select("criterion", "probabilities").drop_nulls().unique()
    read = [_probabilities(text, rubric.criteria[name]) for name, text in typed.iter_rows()]
    typed = typed.with_columns(read=pl.Series(read, dtype=pl.String))
    rows = check.refuse(
        rows.join(typed, on=["criterion", "probabilities"], how="left", maintain_order="left"),
        pl.col("probabilities").is_not_null() & pl.col("read").is_null(),
        problems,
        lambda row: (
            f"{quoted(row['probabilities'])} is not a set of probabilities for {row['criterion']}. "
            "Write a JSON object from level to probability that sums to 1, or clear the cell."
        ),
    )
    return rows.with_columns(probabilities="read").drop("read")


def _probabilities(text: str, criterion: Criterion) -> str | None:
    """From an object by level, a list in the levels' order, or the second of two levels' share."""
    try:
        given = json.loads(text)
        if isinstance(given, int | float):
            given = [1 - given, given]
        pairs = (
            given.items() if isinstance(given, dict) else zip(criterion.levels, given, strict=True)
        )
        by_level = {criterion.score_of(level): float(share) for level, share in pairs}
    except (ValueError, TypeError):
        return None
    if not by_level.keys() <= set(criterion.levels) or min(by_level.values(), default=-1) < 0:
        return None
    if not math.isclose(sum(by_level.values()), 1, abs_tol=_ROUNDED_SUM):
        return None
    return json.dumps(by_level, ensure_ascii=False)


def _conflict(row: dict[str, Any]) -> str:
    return (
        f"{quoted(row['judge'])} judged item {quoted(row['item_id'])} on {row['criterion']} "
        f"differently in {check.place(row, 'first_')}. "
        "Remove one, or tell them apart with a repeat or order column."
    )
