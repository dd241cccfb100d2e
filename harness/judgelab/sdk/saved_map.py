"""The file in which a fitted map or panel is saved. A released format."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from judgelab.model.hashing import hash_json
from judgelab.model.judgment import Status
from judgelab.model.options import Options
from judgelab.model.rubric import Criterion
from judgelab.prompting.guideline import guideline
from judgelab.stats.recipe import UNCHANGED, Recipe

if TYPE_CHECKING:
    import polars as pl

_MOST_MARKS = 500


class FittedItems(Options):
    """Enough to know the items again, and too little to read them."""

    count: int = Field(ge=0)
    fields: tuple[str, ...]
    marks: str
    """Short hashes of id and fields. Only the lowest are kept, which makes them a random sample."""

    @classmethod
    def of(cls, items: pl.DataFrame, fields: Sequence[str]) -> FittedItems:
        fields = tuple(name for name in fields if name in items.columns)
        marks = " ".join(heapq.nsmallest(_MOST_MARKS, _marks(items, fields)))
        return cls(count=items.height, fields=fields, marks=marks)

    def among(self, items: pl.DataFrame) -> int:
        """About how many of them these items hold."""
        marks = set(self.marks.split())
        if not marks or not set(self.fields) <= set(items.columns):
            return 0
        found = len(marks.intersection(_marks(items, self.fields)))
        return min(round(self.count * found / len(marks)), items.height)


class FittedCriterion(Recipe):
    scale: tuple[str, ...]
    """The kind of scale, and then its levels or the ends of its range."""
    wording: str
    """A hash of all that the rubric says of it."""
    fingerprints: dict[str, str] = Field(default_factory=dict)
    """Of the live judges, by name."""

    @staticmethod
    def scale_of(criterion: Criterion) -> tuple[str, ...]:
        return (criterion.scale.value, *(criterion.levels or map(str, criterion.bounds)))

    @staticmethod
    def wording_of(criterion: Criterion) -> str:
        return hash_json(guideline(criterion))[:16]

    def verdicts(self, judgments: pl.DataFrame, criterion: Criterion) -> pl.DataFrame:
        """A row for each item, from its judges' rows on this criterion; or those, unchanged."""
        from judgelab.stats.signals import judgments_of, signal_of  # they import polars

        if self.method == UNCHANGED:
            return judgments.drop("judge", "criterion", "reply_key").cast({"status": str})
        ids = judgments["item_id"].unique(maintain_order=True)
        signals = {j: signal_of(judgments.filter(judge=j), criterion, ids) for j in self.weights}
        prediction = self.apply(signals, criterion)
        return judgments_of(prediction, judgments, criterion, ids, otherwise=Status.PENDING)


class SavedMap(Options):
    format: Literal[1]
    name: str
    rubric: str
    criteria: dict[str, FittedCriterion]
    fitted_on: FittedItems


def _marks(items: pl.DataFrame, fields: Sequence[str]) -> Iterator[str]:
    return (
        hash_json(row)[:12]
        for row in items.select(*dict.fromkeys(["item_id", *fields])).iter_rows()
    )
