"""The tables that pass between layers, and judgments to and from their rows."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import polars as pl

from judgelab.model.cascade import Cascade
from judgelab.model.cells import shape_in
from judgelab.model.judgment import Combine, Judgment, Status, verdict_of
from judgelab.model.rubric import Criterion

STATUS: pl.DataType = pl.Enum([status.value for status in Status])
_ORDER: pl.DataType = pl.Enum(["ab", "ba"])

LABELS = pl.Schema(
    {
        "item_id": pl.String,
        "rater": pl.String,  # null for an anonymous rater
        "criterion": pl.String,
        "score": pl.String,
        "round": pl.Int32,
        "role": pl.String,
        "rubric_version": pl.String,
        "note": pl.String,
        "part": pl.Int32,  # null for the whole item, here and below
    }
)

MENDED = "mended"
"""The role of a label that was made with a judge in sight. It overrules the item's others."""

CONSENSUS = pl.Schema(
    {
        "item_id": pl.String,
        "criterion": pl.String,
        "value": pl.Float64,
        "score": pl.String,
        "part": pl.Int32,
    }
)

SAMPLE = pl.Schema({"item_id": pl.String, "arm": pl.String, "probability": pl.Float64})

CLUSTER = "__cluster__"
"""A column of the items that are judged, which no judge sees."""

DEVELOPMENT, TEST = "development", "test"
SPLIT = pl.Schema({"item_id": pl.String, "side": pl.String})

JUDGMENTS = pl.Schema(
    {
        "item_id": pl.String(),
        "judge": pl.Categorical(),
        "criterion": pl.Categorical(),
        "order": _ORDER,
        "repeat": pl.Int32(),
        "status": STATUS,
        "score": pl.String(),
        "expected": pl.Float64(),
        "probabilities": pl.String(),  # a JSON object, from level to probability
        "reasoning": pl.String(),
        "cost_usd": pl.Float64(),
        "latency_s": pl.Float64(),
        "reply_key": pl.String(),
        "part": pl.Int32(),
    }
)

OF_A_JUDGMENT = {
    name: JUDGMENTS[name] for name in ("status", "score", "expected", "probabilities", "reasoning")
}


PARTS = pl.Schema({"item_id": pl.String, "part": pl.Int32, "points": pl.Float64})

Subject = tuple[str, int | None]
"""What a score is about: an item, or one of its parts."""
SUBJECT = ("item_id", "part")


@dataclass(frozen=True)
class Parts:
    """Those of one field, by item and then in order."""

    frame: pl.DataFrame
    strata: Sequence[pl.Series] = ()
    """For each key that the study takes for a stratum: every part's list of values."""

    @cached_property
    def points(self) -> dict[str, dict[int, float]]:
        """By item and part."""
        by_item = self.frame.group_by("item_id").agg("part", "points").iter_rows()
        return {item: dict(zip(parts, points, strict=True)) for item, parts, points in by_item}


@dataclass(frozen=True)
class Items:
    """A study's items, sorted by `item_id`. Every column is text."""

    frame: pl.DataFrame
    structured: frozenset[str] = frozenset()
    """The columns whose text is JSON, because the file held lists or objects there."""
    homes: tuple[tuple[Path, pl.Series], ...] = field(default=(), compare=False)
    """The folder of each file of items, where the paths of its images start, and its ids."""
    parts: Mapping[str, Parts] = field(default_factory=dict)
    """By field. They may include those of items that have since been left out."""

    @cached_property
    def ids(self) -> pl.Series:
        return self.frame["item_id"]

    def with_shapes(self, fields: Iterable[str]) -> "Items":
        """These fields as structured ones, where any of their text spells a list or an object."""
        frame, structured = self.frame, self.structured
        for name in {*fields} & {*frame.columns} - structured - {"item_id"}:
            shapes = [cell and shape_in(cell) for cell in frame[name]]
            if any(isinstance(each, list | dict) for each in shapes):
                cells = [
                    cell and json.dumps(cell if shape is None else shape, ensure_ascii=False)
                    for cell, shape in zip(frame[name], shapes, strict=True)
                ]
                frame = frame.with_columns(pl.Series(name, cells, pl.String))
                structured |= {name}
        return replace(self, frame=frame, structured=structured)

    def decoded(self, field: str, cell: str | None) -> Any:
        """With lists and objects as the file had them."""
        return json.loads(cell) if cell and field in self.structured else cell


def conform(frame: pl.DataFrame, schema: Mapping[str, Any]) -> pl.DataFrame:
    """`frame` with exactly the schema's columns; those that it lacks are null."""
    known = frame.schema
    changed = [
        pl.col(name).cast(kind) if name in known else pl.lit(None, kind).alias(name)
        for name, kind in schema.items()
        if known.get(name) != kind
    ]
    return (frame.with_columns(changed) if changed else frame)[list(schema)]


def combined(calls: pl.DataFrame, criterion: Criterion, combine: Combine) -> pl.DataFrame:
    """One judge's rows on one criterion, as a row for each item or part."""
    if combine == "each" or calls.n_unique(SUBJECT) == calls.height:
        return calls
    verdicts = {
        subject: verdict_of(its_calls, criterion, combine)
        for subject, its_calls in calls_by_subject(calls).items()
    }
    return verdict_rows(verdicts, calls)


def subjects_of(rows: pl.DataFrame) -> list[Subject]:
    return rows.select(SUBJECT).unique(maintain_order=True).rows()


def calls_by_subject(calls: pl.DataFrame) -> dict[Subject, list[Judgment]]:
    """Each one's by order and repeat, so that no verdict depends on the order of the rows."""
    found: dict[Subject, list[Judgment]] = {subject: [] for subject in subjects_of(calls)}
    rows, judgment = (
        calls.sort("order", "repeat").select(*SUBJECT, *OF_A_JUDGMENT),
        cache(_judgment),
    )
    for item, part, *cells in rows.iter_rows():
        found[item, part].append(judgment(*cells))
    return found


def escalated(cascade: Cascade, calls: pl.DataFrame, criterion: Criterion) -> pl.DataFrame:
    """The items or parts that need its dear judge, among those of these calls on one criterion."""
    cheap = {judge: calls_by_subject(calls.filter(judge=judge)) for judge in cascade.cheap}
    unsure = [
        subject
        for subject in subjects_of(calls)
        if cascade.escalates({j: own.get(subject, ()) for j, own in cheap.items()}, criterion)
    ]
    return pl.DataFrame(unsure, {name: JUDGMENTS[name] for name in SUBJECT}, orient="row")


def verdict_rows(verdicts: Mapping[Subject, Judgment], calls: pl.DataFrame) -> pl.DataFrame:
    """Each with what its calls cost, and how long the slowest took."""
    cost, unscored = pl.col("cost_usd"), pl.col("score").is_null()
    is_priced = cost.is_not_null().any() & (cost.is_not_null() | unscored).all()
    spent = calls.group_by(SUBJECT).agg(
        pl.col("judge", "criterion").first(),
        cost_usd=pl.when(is_priced).then(cost.sum()),
        latency_s=pl.col("latency_s").max(),
        repeat=0,
    )
    rows = pl.DataFrame(
        [(*subject, *cells_of(verdict)) for subject, verdict in verdicts.items()],
        schema={**{name: JUDGMENTS[name] for name in SUBJECT}, **OF_A_JUDGMENT},
        orient="row",
    )
    return conform(rows.join(spent, SUBJECT, nulls_equal=True, maintain_order="left"), JUDGMENTS)


def cells_of(judgment: Judgment) -> tuple[str, str | None, float | None, str | None, str | None]:
    """In the columns `OF_A_JUDGMENT`."""
    stated = json.dumps(judgment.probabilities) if judgment.probabilities else None
    return judgment.status.value, judgment.score, judgment.expected, stated, judgment.reasoning


def _judgment(
    status: str, score: str | None, expected: float | None, stated: str | None, said: str | None
) -> Judgment:
    return Judgment(Status(status), score, expected, json.loads(stated) if stated else None, said)
