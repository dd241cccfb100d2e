"""Held-out predictions beside a rival and a constant answer, on the same items."""

from collections.abc import Callable, Mapping

import numpy as np

from judgelab.analysis.answers import Answers
from judgelab.analysis.bench import Bench, judge_shares
from judgelab.analysis.floor import constant_judges
from judgelab.analysis.merit import advantage, merit
from judgelab.model.result import Row
from judgelab.stats.estimate import Estimate
from judgelab.stats.inference import TTest
from judgelab.stats.metric import Metric
from judgelab.stats.sample import Sample, pair_up
from judgelab.stats.tables import Table

Constants = Mapping[str, list[Sample[Table]]]
"""By a metric's reference."""
Side = Callable[[Metric], Answers]


def constants_for(bench: Bench) -> Constants:
    """Maps give values between levels, so a constant may too: or noise would seem to beat it."""
    metrics = {metric.reference: metric for metric in bench.plan.reported}
    return {
        reference: list(constant_judges(bench, metric, between_levels=True).values())
        for reference, metric in metrics.items()
    }


class Contest:
    def __init__(
        self, bench: Bench, metric: Metric, raw: Side, mapped: Side, constants: Constants
    ) -> None:
        self._bench, self._metric = bench, metric
        sides, view = (raw(metric), mapped(metric)), (metric.reference, metric.needs)
        answered = bench.humans.labelled & (sides[0].valid > 0) & (sides[1].valid > 0)
        self._n = int(answered.sum())
        items = np.flatnonzero(bench.humans.labelled if metric.needs == "failures" else answered)
        human = bench.humans.reference(metric.reference)
        self._raw, self._mapped = (
            pair_up(bench.criterion, human, judge_shares(side, view)).of(items) for side in sides
        )
        # Chosen on these very items, which favours it.
        self._constant = max((c.of(items) for c in constants[metric.reference]), key=self._merit)

    def row(self) -> Row:
        samples = {"raw": self._raw, "mapped": self._mapped, "constant": self._constant}
        values = {name: self._bench.value(self._metric, each) for name, each in samples.items()}
        return {"metric": self._metric.name, **values, "n": self._n}

    def gain(self) -> TTest | None:
        return self._lead_over(self._raw)

    def beats_a_constant(self) -> bool:
        """Where a constant has no value, as in a correlation, the bar is zero."""
        if self._bench.value(self._metric, self._constant) is None:
            return (self._estimate(self._mapped).low or 0) > 0
        lead = self._lead_over(self._constant)
        return lead is not None and lead.low > 0

    def _lead_over(self, other: Sample[Table]) -> TTest | None:
        mapped, rival = (self._estimate(each).jackknife for each in (self._mapped, other))
        return advantage(self._metric, mapped, rival) if mapped and rival else None

    def _estimate(self, sample: Sample[Table]) -> Estimate:
        found = self._bench.design.resampler.estimate(sample, [self._metric], for_test=True)
        return found[self._metric.name]

    def _merit(self, sample: Sample[Table]) -> float:
        value = self._bench.value(self._metric, sample)
        return -np.inf if value is None else merit(self._metric, value)
