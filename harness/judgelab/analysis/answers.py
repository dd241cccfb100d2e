"""One judge's judgments on one criterion, as arrays."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from judgelab.analysis.design import Design
from judgelab.analysis.humans import apply_rule, as_shares, score_values
from judgelab.model.judgment import Status
from judgelab.model.rubric import NUMERIC_SCALES, Criterion
from judgelab.sdk import ConsensusRule
from judgelab.stats.arrays import Floats, Ints, add_up
from judgelab.stats.metric import Reference
from judgelab.stats.ratings import Ratings
from judgelab.stats.sample import Shares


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

    def shares(self, reference: Reference) -> Shares:
        return self.numbers if reference == "mean" else self.levels

    def with_failures(self, reference: Reference, stand_in: Floats | None = None) -> Shares:
        """Failed judgments keep their share: as NaN, or as the item's value in `stand_in`."""
        answered = self.shares(reference)
        failing = np.flatnonzero(self.failed)
        failures = np.full(len(failing), np.nan) if stand_in is None else stand_in[failing]
        item = np.concatenate([answered.item, failing])
        value = np.concatenate([answered.value, failures])
        share = np.concatenate([answered.share, self.failed[failing] / self.planned[failing]])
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
    def mean(self) -> Floats:
        """Each item's mean score, and NaN where it has none."""
        numbers = self.numbers.whole()
        sums = add_up(numbers.item, numbers.value * numbers.share, len(self.valid))
        return np.where(self.valid > 0, sums, np.nan)


def read_answers(
    judgments: pl.DataFrame, criterion: Criterion, design: Design, combine: ConsensusRule | None
) -> Answers:
    item = design.positions(judgments["item_id"])
    ok = (judgments["status"] == Status.OK.value).to_numpy()
    failed = ~ok & (judgments["status"] != Status.PENDING.value).to_numpy()
    planned, valid, failures = (
        add_up(item, mask.astype(np.float64), design.size) for mask in (ok | ~ok, ok, failed)
    )
    # An item that a recorded file leaves out was not judged, and that must lower the coverage.
    usual = np.bincount(planned[planned > 0].astype(np.intp), minlength=2)[1:].argmax() + 1
    planned = np.where(planned > 0, planned, usual)
    item, judged = item[ok], judgments.select("score", "expected", "probabilities").filter(ok)
    score = score_values(judged["score"], criterion)
    expected = judged["expected"].to_numpy()
    numbers = _ratings(criterion, design, item, np.where(np.isnan(expected), score, expected))
    levels = _ratings(criterion, design, item, score)
    forecasts = _forecasts(item, score, judged["probabilities"], criterion, planned)
    if combine is None:
        return Answers(
            numbers=Shares(numbers.item, numbers.value, 1 / planned[numbers.item]),
            levels=Shares(levels.item, levels.value, 1 / planned[levels.item]),
            forecasts=forecasts,
            planned=planned,
            valid=valid,
            failed=failures,
        )
    # Only a mean of ordered scores can take fractions in; a vote counts levels.
    averages = combine.name == "mean" and criterion.scale in NUMERIC_SCALES
    verdict = apply_rule(combine, numbers if averages else levels)
    return Answers(
        numbers=as_shares(verdict, "mean", criterion),
        levels=as_shares(verdict, "category", criterion),
        forecasts=forecasts and _averaged(forecasts),
        planned=np.ones(design.size),
        valid=(valid > 0).astype(np.float64),
        failed=((valid == 0) & (failures > 0)).astype(np.float64),
    )


def _ratings(criterion: Criterion, design: Design, item: Ints, value: Floats) -> Ratings:
    order = np.lexsort((value, item))
    return Ratings(criterion, design.size, item[order], value[order])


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


def _averaged(forecasts: Shares) -> Shares:
    assert forecasts.probabilities is not None
    item, first = np.unique(forecasts.item, return_index=True)
    means = np.add.reduceat(forecasts.probabilities * forecasts.whole().share[:, None], first)
    return Shares(item, forecasts.value[first], np.ones(len(item)), means)
