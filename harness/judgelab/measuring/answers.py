"""One judge's verdicts on one criterion: as arrays, and what they cost."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from judgelab.model.judgment import Status
from judgelab.model.result import NotOk
from judgelab.model.rubric import Criterion
from judgelab.stats.arrays import Floats, Ints, add_up
from judgelab.stats.kinds import kinds_of
from judgelab.stats.metric import Reference
from judgelab.stats.sample import Shares
from judgelab.study.design import Design
from judgelab.study.humans import score_values


@dataclass(frozen=True, kw_only=True)
class Answers:
    """An item judged several times is still one item. A failed judgment's share drops out."""

    numbers: Shares
    """Expected scores where there are any, and scores otherwise."""
    levels: Shares
    forecasts: Shares | None
    """The judgments that have probabilities."""
    planned: Floats
    """For each item: how many judgments it should have, and then how they came out."""
    valid: Floats
    failed: Floats
    lost: Floats
    """The share of each item that failures took."""

    def shares(self, reference: Reference) -> Shares:
        return self.numbers if reference == "mean" else self.levels

    def with_failures(self, reference: Reference, stand_in: Floats | None = None) -> Shares:
        """Failed judgments keep their share: as NaN, or as the item's value in `stand_in`."""
        answered = self.shares(reference)
        failing = np.flatnonzero(self.lost)
        failures = np.full(len(failing), np.nan) if stand_in is None else stand_in[failing]
        item = np.concatenate([answered.item, failing])
        value = np.concatenate([answered.value, failures])
        share = np.concatenate([answered.share, self.lost[failing]])
        order = np.argsort(item, kind="stable")
        return Shares(item[order], value[order], share[order])

    def by_level(self, criterion: Criterion) -> Floats:
        """Items by levels: the share of an item's valid judgments that each level has."""
        shares, levels = self.levels.whole(), len(criterion.levels)
        codes = shares.item * levels + np.searchsorted(criterion.values, shares.value)
        return add_up(codes, shares.share, len(self.valid) * levels).reshape(-1, levels)

    def coverage(self, items: Ints) -> float | None:
        planned = self.planned[items].sum()
        return float(self.valid[items].sum() / planned) if planned else None

    @cached_property
    def kinds(self) -> Ints:
        """A code that items share if the judge said the same of them."""
        expected = None if self.numbers is self.levels else self.numbers
        said = (each.rows for each in (expected, self.levels, self.forecasts) if each)
        failing = np.flatnonzero(self.lost)
        return kinds_of(len(self.valid), *said, (failing, [self.lost[failing]]))

    @cached_property
    def mean(self) -> Floats:
        """Each item's mean score, and NaN where it has none."""
        numbers = self.numbers.whole()
        sums = add_up(numbers.item, numbers.value * numbers.share, len(self.valid))
        return np.where(self.valid > 0, sums, np.nan)


def read_answers(judgments: pl.DataFrame, criterion: Criterion, design: Design) -> Answers:
    item = design.positions(judgments)
    ok = (judgments["status"] == Status.OK.value).to_numpy()
    failed = ~ok & (judgments["status"] != Status.PENDING.value).to_numpy()
    rows, valid, failures = (
        np.bincount(item[mask], minlength=design.size).astype(np.float64)
        for mask in (slice(None), ok, failed)
    )
    item, judged = item[ok], judgments.select("score", "expected", "probabilities").filter(ok)
    score, stated = score_values(judged["score"], criterion), judged["expected"].to_numpy()
    expected = np.where(np.isnan(stated), score, stated)
    order = np.lexsort((expected, score, item)) if valid.max(initial=0) > 1 else np.argsort(item)
    owner = item[order]
    levels = Shares(owner, score[order], 1 / rows[owner])
    return Answers(
        numbers=levels if np.isnan(stated).all() else replace(levels, value=expected[order]),
        levels=levels,
        forecasts=_forecasts(item, score, judged["probabilities"], criterion, rows),
        planned=np.maximum(rows, _usual_count(rows)),
        valid=valid,
        failed=failures,
        lost=failures / np.maximum(rows, 1),
    )


def _usual_count(rows: Floats) -> float:
    """What a recorded file leaves out was not judged, and that must lower the coverage."""
    return float(np.quantile(rows[rows > 0], 0.75, method="lower")) if rows.any() else 1


def _forecasts(
    item: Ints, score: Floats, stated: pl.Series, criterion: Criterion, planned: Floats
) -> Shares | None:
    given = stated.is_not_null().to_numpy()
    if not given.any() or not criterion.levels:
        return None
    by_level: list[Mapping[str, float]] = [json.loads(text) for text in stated.drop_nulls()]
    matrix = np.array([[each.get(level, 0.0) for level in criterion.levels] for each in by_level])
    matrix /= matrix.sum(axis=1, keepdims=True)
    order = np.lexsort((*matrix.T, score[given], item[given]))
    item = item[given][order]
    return Shares(item, score[given][order], 1 / planned[item], matrix[order])


@dataclass(frozen=True, kw_only=True)
class Usage:
    planned: int
    not_ok: NotOk
    cost_per_1000_usd: float | None
    """For a thousand items. None unless every valid judgment has a price."""
    latency_s: float | None
    """The median."""

    @classmethod
    def of(cls, judgments: pl.DataFrame) -> "Usage":
        ok = pl.col("status") == Status.OK.value
        cost, priced = pl.col("cost_usd"), pl.col("cost_usd").is_not_null()
        items = pl.col("item_id").filter(priced).n_unique()
        per_1000, latency = judgments.select(
            pl.when(priced.any() & (priced | ~ok).all()).then((1000 * cost.sum() / items).round(9)),
            pl.col("latency_s").median(),
        ).row(0)
        statuses = judgments["status"].value_counts().sort("status").iter_rows()
        return cls(
            planned=judgments.height,
            not_ok=NotOk({status: count for status, count in statuses if status != Status.OK}),
            cost_per_1000_usd=per_1000,
            latency_s=latency,
        )
