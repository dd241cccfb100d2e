"""Held-out predictions beside a rival and a constant answer, on the same items."""

from collections.abc import Iterable, Mapping
from math import sqrt
from statistics import pvariance
from typing import NamedTuple, TypedDict

import numpy as np

from judgelab.measuring.answers import Answers
from judgelab.measuring.constants import constant_judges
from judgelab.measuring.criterion import CriterionData, judge_shares
from judgelab.stats.estimate import Estimate, advantage
from judgelab.stats.inference import TAIL, TTest, critical_t
from judgelab.stats.metric import Metric, oriented
from judgelab.stats.sample import Sample, pair_up
from judgelab.stats.tables import Table

Constants = Mapping[str, list[Sample[Table]]]
"""By a metric's reference."""


class Figures(TypedDict):
    metric: str
    raw: float | None
    mapped: float | None
    constant: float | None
    n: int


class Gain(NamedTuple):
    value: float
    low: float
    high: float


def constants_for(data: CriterionData) -> Constants:
    """Maps give values between levels, so a constant may too: or noise would seem to beat it."""
    metrics = {metric.reference: metric for metric in data.plan.reported}
    return {
        reference: list(constant_judges(data, metric, between_levels=True).values())
        for reference, metric in metrics.items()
    }


class Contest:
    def __init__(
        self,
        data: CriterionData,
        metric: Metric,
        raw: Answers,
        mapped: Answers,
        constants: Constants,
    ) -> None:
        self._data, self._metric = data, metric
        answered = data.humans.labelled & (raw.valid > 0) & (mapped.valid > 0)
        self._n = int(answered.sum())
        items = np.flatnonzero(data.humans.labelled if metric.needs == "failures" else answered)
        self._items = items
        self._raw, self._mapped = self._sample(raw), self._sample(mapped)
        # Chosen on these very items, which favours it.
        self._constant = max((c.of(items) for c in constants[metric.reference]), key=self._fitness)

    def figures(self) -> Figures:
        return Figures(
            metric=self._metric.name,
            raw=self._data.value(self._metric, self._raw),
            mapped=self._data.value(self._metric, self._mapped),
            constant=self._data.value(self._metric, self._constant),
            n=self._n,
        )

    def gain(self) -> TTest | None:
        return self._lead_over(self._raw)

    def gain_of_a_map(self, fits: Iterable[Answers], best_of: int = 1) -> Gain | None:
        """The upper limit also allows for how the folds' maps vary, by a jackknife over them.

        A fold gets a poor map just when it holds the items that speak for a good one. So an
        unsteady fit pulls the held-out gain below the final map's, and the lower limit is safe.
        So does a rival that is the best of several, as it owes some of that to luck.
        """
        if (gain := self.gain()) is None:
            return None
        values = [each for fit in fits if np.isfinite(each := self._fitness(self._sample(fit)))]
        of_the_fit = (len(values) - 1) * pvariance(values) if values else 0.0
        reach = critical_t(gain.degrees, TAIL / best_of) * sqrt(gain.error**2 + of_the_fit)
        return Gain(gain.value, gain.low, gain.value + reach)

    def beats_a_constant(self) -> bool:
        """Where a constant has no value, as in a correlation, the bar is zero."""
        if self._data.value(self._metric, self._constant) is None:
            return (self._estimate(self._mapped).low or 0) > 0
        lead = self._lead_over(self._constant)
        return lead is not None and lead.low > 0

    def _sample(self, answers: Answers) -> Sample[Table]:
        data, metric = self._data, self._metric
        said = judge_shares(answers, (metric.reference, metric.needs))
        return pair_up(data.criterion, data.humans.reference(metric.reference), said).of(
            self._items
        )

    def _lead_over(self, other: Sample[Table]) -> TTest | None:
        mapped, rival = (self._estimate(each).jackknife for each in (self._mapped, other))
        return advantage(self._metric, mapped, rival) if mapped and rival else None

    def _estimate(self, sample: Sample[Table]) -> Estimate:
        found = self._data.design.resampler.estimate(sample, [self._metric], for_test=True)
        return found[self._metric.name]

    def _fitness(self, sample: Sample[Table]) -> float:
        value = self._data.value(self._metric, sample)
        return -np.inf if value is None else oriented(self._metric, value)
