"""The raters' mean over a population, from few labels and a judge's scores on all of it.

PPI++: Angelopoulos, Duchi and Zrnic (2023). The estimate is theirs. The interval is of the score
type, as Wilson's is: each limit has the variance that would hold if that limit were the truth.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from judgelab.stats.arrays import Floats, Ints, add_up, effective_size
from judgelab.stats.estimate import Estimate, Resampler
from judgelab.stats.inference import ALPHA, Jackknife, critical_t, weighted_sum

_SPARSE_BELOW, _FULL_FROM = 6, 16  # units that the variance rests on


@dataclass(frozen=True, kw_only=True)
class Mean(Estimate):
    """One with an interval, and what it takes to test it against another."""

    value: float
    jackknife: Jackknife
    by_labels: Jackknife
    """The part of `jackknife` that the labelled units give."""
    draws: float
    """How many chances the sample had to meet a label of a kind that it lacks."""
    unseen: tuple[float, float]
    """How far below and above `value` such a label is feared to lie."""


@dataclass(frozen=True)
class Population:
    """Values come for every item of the study, with NaN where there is none."""

    resampler: Resampler
    bounds: tuple[float, float]

    def of_judge(self, judge: Floats, items: Ints) -> Estimate:
        return replace(self, resampler=self._unweighted).of_humans(judge, items)

    def of_humans(self, human: Floats, items: Ints) -> Estimate:
        items = items[np.isfinite(human[items])]
        if not len(items):
            return Estimate(undefined="no item here has a score")
        if not (mean := self.resampler.mean(items, human[items])):
            return Estimate(
                value=float(np.average(human[items], weights=self.resampler.weights(items))),
                units=1,
            )
        reach = (self.bounds[0] - mean.value, self.bounds[1] - mean.value)
        return self._with_interval(mean, mean, items, reach)

    def corrected(
        self, human: Floats, judge: Floats, items: Ints, of_humans: Estimate | None = None
    ) -> Estimate:
        """`judge` is NaN where it was never asked. Those items must be a random part.

        Where it adds nothing, the labels' own estimate stands. Pass that if it is at hand.
        """
        return self._with_judge(human, judge, items) or of_humans or self.of_humans(human, items)

    def _with_judge(self, human: Floats, judge: Floats, items: Ints) -> Estimate | None:
        asked, labelled = (items[np.isfinite(each[items])] for each in (judge, human))
        everyone = self._unweighted.mean(asked, judge[asked])
        if not (everyone and everyone.variance and len(labelled) > 2):
            return None
        said = np.nan_to_num(judge[labelled], nan=everyone.value)
        weights, unlabelled = self.resampler.weights(labelled), np.isnan(human[asked]).mean()
        slope = np.cov(human[labelled], said, aweights=weights, ddof=0)[0, 1] / judge[asked].var(
            ddof=1
        )
        # Their weight, from 0 to 1, is for the unlabelled items' mean. This one is for all items'.
        trust = min(max(slope, 0), 1 / unlabelled) if unlabelled else 0
        residual = self.resampler.mean(labelled, human[labelled] - trust * said)
        if not (trust and residual):
            return None
        total = weighted_sum([(1, residual), (trust, everyone)])
        swing = (
            trust
            * unlabelled
            * (everyone.value - np.array([judge[asked].max(), judge[asked].min()]))
        )
        low, high = np.array(self.bounds) - total.value + swing
        return self._with_interval(total, residual, labelled, (low, high))

    def _with_interval(
        self, total: Jackknife, by_labels: Jackknife, labelled: Ints, reach: tuple[float, float]
    ) -> Estimate:
        """`reach` is the farthest below and above the estimate that one more label could lie."""
        weights = self.resampler.weights(labelled)
        by_unit = add_up(self.resampler.unit_of_item[labelled], weights)[by_labels.units]
        critical = critical_t(by_labels.degrees)
        below, above = _score_limits(total, critical, _evenness(by_unit))

        # The rule of three: a sample of n may well miss a kind of label whose share is 3 in n.
        # Where a few odd units carry the variance, that kind may lie at the end of the scale.
        # Otherwise it lies no farther out than the oddest unit seen.
        doubt = np.interp(by_labels.influential_units, [_SPARSE_BELOW, _FULL_FROM], [1, 0])
        oddest = np.abs(by_labels.deviations * (by_unit.sum() / by_unit - 1)).max()
        room = np.maximum([-reach[0], reach[1]], 0)
        unseen = np.clip(oddest, doubt * room, room)
        draws = effective_size(by_unit) * _evenness(weights)
        below, above = np.maximum([below, above], unseen * (1 - ALPHA ** (1 / draws)))

        limits = total.value + np.array([0, -below, above])
        value, low, high = np.clip(limits, *self.bounds).tolist()
        return Mean(
            value=value,
            low=low,
            high=high,
            units=len(by_labels.units),
            jackknife=total,
            by_labels=by_labels,
            draws=draws,
            unseen=tuple((doubt * room).tolist()),
        )

    @property
    def _unweighted(self) -> Resampler:
        return Resampler(self.resampler.unit_of_item)


def _evenness(weights: Floats) -> float:
    """The usual weight over the heaviest."""
    return float(weights @ weights / weights.sum() / weights.max())


def _score_limits(mean: Jackknife, critical: float, evenness: float) -> tuple[float, float]:
    """How far below and above. On a count of rare labels they are close to the mid-p limits."""
    lean = mean.lean(critical)
    # A skew that one heavy unit may have made is too unsure to pull a limit in by all of it.
    below, above = (
        shift + math.hypot(shift, critical * mean.error)
        for shift in (max(-lean, -lean * evenness), max(lean, lean * evenness))
    )
    return below, above


def difference(one: Estimate, other: Estimate) -> Estimate:
    """From the two intervals and their correlation, so that it is as skewed as they are."""
    if one.value is None or other.value is None:
        return Estimate(undefined=one.undefined or other.undefined)
    value, a, b = one.value - other.value, one.jackknife, other.jackknife
    if (
        not (a and b)
        or one.low is None
        or one.high is None
        or other.low is None
        or other.high is None
    ):
        return Estimate(value=value)
    shared = a.variance + b.variance - weighted_sum([(1, a), (-1, b)]).variance
    link = min(shared / (2 * a.error * b.error), 1) if a.variance and b.variance else 0

    def reach(first: float, second: float) -> float:
        return math.sqrt(max(first**2 + second**2 - 2 * link * first * second, 0))

    return Estimate(
        value=value,
        low=value - reach(one.value - one.low, other.high - other.value),
        high=value + reach(one.high - one.value, other.value - other.low),
        units=min(one.units, other.units),
    )
