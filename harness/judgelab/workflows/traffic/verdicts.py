"""One verdict for each item and criterion, from its orders and repeats."""

import numpy as np
import polars as pl

from judgelab.model.judgment import Status
from judgelab.model.rubric import NUMERIC_SCALES, Criterion, Rubric
from judgelab.model.tables import JUDGMENTS, conform
from judgelab.stats.recipe import Prediction, Signal
from judgelab.stats.signals import judgments_of, signal_of

_COLUMNS = {
    name: kind for name, kind in JUDGMENTS.items() if name not in ("order", "repeat", "reply_key")
}


def one_verdict_each(judgments: pl.DataFrame, rubric: Rubric, combine: str | None) -> pl.DataFrame:
    """In the order of the items."""
    if not judgments.select(pl.struct("item_id", "criterion").is_duplicated().any()).item():
        return conform(judgments, _COLUMNS)
    ids, parts = judgments["item_id"].unique(maintain_order=True), []
    for name, criterion in rubric.criteria.items():
        rows = judgments.filter(criterion=name)
        combined = _combined(signal_of(rows, criterion, ids), criterion, combine)
        verdicts = judgments_of(combined, rows, criterion, ids, otherwise=Status.UNPARSEABLE)
        named = verdicts.with_columns(criterion=pl.lit(name), judge=pl.lit(judgments["judge"][0]))
        parts.append(conform(named, _COLUMNS).with_row_index("place"))
    return pl.concat(parts).sort("place", maintain_order=True).drop("place")


def _combined(signal: Signal, criterion: Criterion, combine: str | None) -> Prediction:
    """A vote that ties is a tie where the scale has one, and otherwise no verdict."""
    mean, values = signal.number[:, 0].round(9), np.array(criterion.values)
    if criterion.range:
        return Prediction(mean, mean)
    if criterion.scale in NUMERIC_SCALES and combine != "vote":
        return Prediction(
            values[np.searchsorted((values[1:] + values[:-1]) / 2, mean)] + 0 * mean, mean
        )
    winners = signal.shares == signal.shares.max(axis=1, keepdims=True)
    tie = criterion.value_of("tie") if criterion.sides and "tie" in criterion.levels else np.nan
    value = np.where(winners.sum(axis=1) == 1, values[winners.argmax(axis=1)], tie + 0 * mean)
    return Prediction(value, np.full(len(value), np.nan))
