"""The columns of the tables that pass between layers."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from judgelab.model.judgment import Status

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
    }
)

CONSENSUS = pl.Schema(
    {"item_id": pl.String, "criterion": pl.String, "value": pl.Float64, "score": pl.String}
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
    }
)


@dataclass(frozen=True)
class Items:
    """A study's items, sorted by `item_id`. Every column is text."""

    frame: pl.DataFrame
    structured: frozenset[str] = frozenset()
    """The columns whose text is JSON, because the file held lists or objects there."""

    @cached_property
    def ids(self) -> pl.Series:
        return self.frame["item_id"]

    def decoded(self, field: str, cell: str | None) -> Any:
        """With lists and objects as the file had them."""
        return json.loads(cell) if cell and field in self.structured else cell


def conform(frame: pl.DataFrame, schema: Mapping[str, Any]) -> pl.DataFrame:
    """`frame` with exactly the schema's columns; those that it lacks are null."""
    absent = [pl.lit(None, kind).alias(name) for name, kind in schema.items() if name not in frame]
    return frame.with_columns(absent).select(pl.col(name).cast(schema[name]) for name in schema)
