"""The human baseline: each rater and the judge, held to the same remaining raters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgelab.analysis.bench import Bench, View, by_view, judge_shares
from judgelab.analysis.humans import apply_rule, as_shares
from judgelab.analysis.merit import advantage, difference
from judgelab.model.result import Row
from judgelab.stats.arrays import Ints, compact, positions_by_code
from judgelab.stats.estimate import Estimate
from judgelab.stats.inference import TTest
from judgelab.stats.jackknife import weighted_sum
from judgelab.stats.metric import Metric
from judgelab.stats.ratings import Consensus
from judgelab.stats.sample import Sample, Shares, pair_up
from judgelab.stats.tables import Table


@dataclass(frozen=True)
class Gap:
    """A judge beside a single human."""

    metric: Metric
    human: Estimate
    judge: Estimate
    n: int

    @property
    def lead(self) -> TTest | None:
        human, judge = self.human.jackknife, self.judge.jackknife
        return advantage(self.metric, judge, human) if human and judge else None

    def fields(self) -> Row:
        human, judge = self.human, self.judge
        test = human.jackknife and judge.jackknife and difference(judge.jackknife, human.jackknife)
        return {
            "metric": self.metric.name,
            "human": human.value,
            "value": judge.value,
            "gap": None
            if human.value is None or judge.value is None
            else judge.value - human.value,
            "low": test and test.low,
            "high": test and test.high,
            "n": self.n,
            "undefined": human.undefined or judge.undefined,
        }


@dataclass(frozen=True)
class _Turn:
    """One rater's turn at being left out."""

    ratings: int
    human: dict[str, Estimate]
    judge: dict[str, Estimate]


class Baseline:
    """Raters are scored one by one and then averaged, as pooling would charge for their offsets."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._ratings = bench.humans.raters
        self._own: dict[View, list[Sample[Table]]] = {}
        self._own_estimates: dict[tuple[View, int], dict[str, Estimate]] = {}

    def gaps(self, judge: str) -> dict[str, Gap]:
        plan = self._bench.plan
        metrics = list({each.name: each for each in [*plan.listed, plan.deciding]}.values())
        found: dict[str, Gap] = {}
        for view, alike in by_view(metrics).items():
            found |= self._gaps_in_view(judge, view, alike)
        return {metric.name: found[metric.name] for metric in metrics}

    def _gaps_in_view(self, judge: str, view: View, metrics: Sequence[Metric]) -> dict[str, Gap]:
        if reason := self._why_none(view):
            return {m.name: Gap(m, Estimate(undefined=reason), Estimate(), 0) for m in metrics}
        answered = judge_shares(self._bench.answers[judge], view)
        rating, entry = answered.matching(self._ratings.item)
        samples = self._by_rater(view, Shares(rating, answered.value[entry], answered.share[entry]))
        turns = [
            _Turn(
                round(sample.share.sum()),
                self._human(view, rater, metrics, sample.items),
                self._bench.design.resampler.estimate(sample, metrics, for_test=True),
            )
            for rater, sample in enumerate(samples)
            if len(sample.item)
        ]
        n = int((self._ratings.per_item[compact(answered.item)[0]] > 1).sum())
        return {metric.name: _mean_gap(metric, turns, n) for metric in metrics}

    def _why_none(self, view: View) -> str | None:
        if view[1] == "probabilities":
            return "raters give no probabilities"
        return None if self._ratings.per_item.max(initial=0) > 1 else "no item has two ratings"

    def _human(
        self, view: View, rater: int, metrics: Sequence[Metric], items: Ints
    ) -> dict[str, Estimate]:
        if view not in self._own:
            self._own[view] = self._by_rater(view, Shares.of_values(self._ratings.value))
        own, resampler = self._own[view][rater], self._bench.design.resampler
        if len(items) < len(own.items):
            return resampler.estimate(own.of(items), metrics, for_test=True)
        if (view, rater) not in self._own_estimates:
            self._own_estimates[view, rater] = resampler.estimate(own, metrics, for_test=True)
        return self._own_estimates[view, rater]

    def _by_rater(self, view: View, by_rating: Shares) -> list[Sample[Table]]:
        """What stands in for each left-out rating, against the consensus of the other ratings."""
        criterion = self._bench.criterion
        pairs = pair_up(criterion, as_shares(self._others, view[0], criterion), by_rating)
        parts = (pairs.of(ratings) for ratings in self._ratings_by_rater)
        return [replace(part, item=self._ratings.item[part.item]) for part in parts]

    @cached_property
    def _others(self) -> Consensus:
        return apply_rule(self._bench.humans.rule, self._ratings.leaving_each_out())

    @cached_property
    def _ratings_by_rater(self) -> list[Ints]:
        """Anonymous raters, and those with too few items to be scored alone, count as one."""
        rater, item = self._ratings.rater, self._ratings.item
        if rater is None:
            return [np.arange(len(item))]
        shared = np.bincount(rater, self._ratings.per_item[item] > 1)
        return positions_by_code(
            np.where(shared[rater] >= self._bench.settings.min_items, rater, -1)
        )


def _mean_gap(metric: Metric, turns: Sequence[_Turn], n: int) -> Gap:
    """The mean over raters, each weighted by how many items they rated."""
    pairs = [(turn.ratings, turn.human[metric.name], turn.judge[metric.name]) for turn in turns]
    if not pairs:
        reason = "no item with two ratings has a valid judgment"
        return Gap(metric, Estimate(undefined=reason), Estimate(), n)
    usable = [
        (size, h.jackknife, j.jackknife) for size, h, j in pairs if h.jackknife and j.jackknife
    ]
    if not usable:
        return Gap(metric, *pairs[0][1:], n)
    total = sum(size for size, _, _ in usable)
    human = weighted_sum([(size / total, each) for size, each, _ in usable])
    judge = weighted_sum([(size / total, each) for size, _, each in usable])
    one, other = (Estimate(value=side.value, jackknife=side) for side in (human, judge))
    return Gap(metric, one, other, n)
