"""What a judge is measured against: one human at best, and a constant answer at worst."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypedDict

import numpy as np

from judgelab.measuring.constants import constant_judges
from judgelab.measuring.criterion import CriterionData, View, by_view, judge_shares
from judgelab.model.errors import Undefined
from judgelab.model.rubric import NUMERIC_SCALES
from judgelab.stats.alt_test import AltTest, alt_test
from judgelab.stats.arrays import Ints, compact, positions_by_code
from judgelab.stats.estimate import Estimate, Resampler, advantage
from judgelab.stats.inference import TTest, difference, weighted_sum
from judgelab.stats.metric import Metric, Reference, oriented
from judgelab.stats.ratings import Ratings, of_items, positions_of
from judgelab.stats.sample import Sample, Shares, pair_up
from judgelab.stats.tables import Table


class BaselineRow(TypedDict):
    """criterion, judge and metric"""

    criterion: str
    judge: str
    metric: str
    human: float | None
    """What one rater scores against the others."""
    value: float | None
    """What the judge scores in that rater's place."""
    gap: float | None
    """The judge minus the human."""
    low: float | None
    high: float | None
    n: int
    undefined: str | None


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

    def row(self, criterion: str, judge: str) -> BaselineRow:
        own, human = self.judge, self.human
        test = None
        if own.jackknife and human.jackknife:
            test = difference(own.jackknife, human.jackknife)
        return BaselineRow(
            criterion=criterion,
            judge=judge,
            metric=self.metric.name,
            human=human.value,
            value=own.value,
            gap=None if human.value is None or own.value is None else own.value - human.value,
            low=test.low if test else None,
            high=test.high if test else None,
            n=self.n,
            undefined=human.undefined or own.undefined,
        )


@dataclass(frozen=True)
class _Turn:
    """One rater's turn at being left out."""

    ratings: int
    human: dict[str, Estimate]
    judge: dict[str, Estimate]


class HumanBaseline:
    """Raters are scored one by one and then averaged, as pooling would charge for their offsets."""

    def __init__(self, data: CriterionData) -> None:
        self._data = data
        self._ratings = data.humans.raters

    def gaps(self, judge: str) -> dict[str, Gap]:
        plan = self._data.plan
        metrics = list({each.name: each for each in [*plan.listed, plan.deciding]}.values())
        found: dict[str, Gap] = {}
        raters = None
        for view, alike in by_view(metrics).items():
            if reason := self._why_none(view):
                found |= {m.name: Gap(m, Estimate(undefined=reason), Estimate(), 0) for m in alike}
                continue
            raters = raters or self._raters_beside(judge)
            answered = judge_shares(self._data.answers[judge], view)
            turns = list(raters.turns(answered, view, alike))
            n = int((self._ratings.per_item[compact(answered.item)[0]] > 1).sum())
            found |= {metric.name: _mean_gap(metric, turns, n) for metric in alike}
        return {metric.name: found[metric.name] for metric in metrics}

    def _why_none(self, view: View) -> str | None:
        if view[1] == "probabilities":
            return "raters give no probabilities"
        return None if self._ratings.per_item.max(initial=0) > 1 else "no item has two ratings"

    def _raters_beside(self, judge: str) -> "_Raters":
        resampler, items = self._data.condensed([judge], self._data.design.whole, by_rater=True)
        return self._on_all_items if resampler.copies is None else self._on(resampler, items)

    @cached_property
    def _on_all_items(self) -> "_Raters":
        design = self._data.design
        return self._on(design.resampler, design.whole.items)

    def _on(self, resampler: Resampler, items: Ints) -> "_Raters":
        own = positions_of(self._ratings, items)
        others = {kind: each.at(own) for kind, each in self._others.items()}
        return _Raters(self._ratings.where(own), others, self._seat[own], resampler)

    @cached_property
    def _others(self) -> dict[Reference, Shares]:
        return self._data.humans.without_each_rating()

    @cached_property
    def _seat(self) -> Ints:
        """By rating. Anonymous raters share one, as do those with too few items of their own."""
        rater, item = self._ratings.rater, self._ratings.item
        if rater is None:
            return np.zeros(len(item), np.intp)
        shared = np.bincount(rater, self._ratings.per_item[item] > 1)
        return np.where(shared[rater] >= self._data.settings.min_items, rater, -1)


class _Raters:
    """Some items' ratings, each to be left out in turn. The raters' own figures are kept."""

    def __init__(
        self, ratings: Ratings, others: Mapping[Reference, Shares], seat: Ints, resampler: Resampler
    ) -> None:
        self._ratings, self._others, self._resampler = ratings, others, resampler
        self._ratings_by_rater = positions_by_code(seat)
        self._own: dict[View, list[Sample[Table]]] = {}
        self._own_estimates: dict[tuple[View, int], dict[str, Estimate]] = {}

    def turns(self, answered: Shares, view: View, metrics: Sequence[Metric]) -> Iterator[_Turn]:
        for rater, sample in enumerate(self._by_rater(view, answered.at(self._ratings.item))):
            if len(sample.item):
                yield _Turn(
                    round(self._resampler.copies_of(sample.item).dot(sample.share)),
                    self._human(view, rater, metrics, sample.items),
                    self._resampler.estimate(sample, metrics, for_test=True),
                )

    def _human(
        self, view: View, rater: int, metrics: Sequence[Metric], items: Ints
    ) -> dict[str, Estimate]:
        if view not in self._own:
            self._own[view] = self._by_rater(view, Shares.of_values(self._ratings.value))
        own, resampler = self._own[view][rater], self._resampler
        if len(items) < len(own.items):
            return resampler.estimate(own.of(items), metrics, for_test=True)
        if (view, rater) not in self._own_estimates:
            self._own_estimates[view, rater] = resampler.estimate(own, metrics, for_test=True)
        return self._own_estimates[view, rater]

    def _by_rater(self, view: View, by_rating: Shares) -> list[Sample[Table]]:
        """What stands in for each left-out rating, against the consensus of the other ratings."""
        pairs = pair_up(self._ratings.criterion, self._others[view[0]], by_rating)
        parts = (pairs.of(ratings) for ratings in self._ratings_by_rater)
        return [replace(part, item=self._ratings.item[part.item]) for part in parts]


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
    if metric.reference == "category":
        # A judge that has missed only where the raters split may yet miss where they agree.
        half_a_miss = sum(size / total * each.step**2 for size, each, _ in usable) / 2
        judge = replace(judge, hidden_variance=max(judge.hidden_variance, half_a_miss))
    one, other = (Estimate(value=side.value, jackknife=side) for side in (human, judge))
    return Gap(metric, one, other, n)


class AltTestRow(TypedDict):
    """criterion and judge"""

    criterion: str
    judge: str
    epsilon: float
    winning_rate: float | None
    """The share of the raters whose place the judge could take."""
    advantage_probability: float | None
    raters: int | None
    passed: bool | None
    undefined: str | None
    constant_passes: bool | None
    """Whether always giving the raters' commonest answer would pass too."""
    finding: str | None
    """Where the test and the verdict seem to differ: why, and which to act on."""


def alt_test_rows(data: CriterionData, verdicts: Mapping[str, str]) -> Iterator[AltTestRow]:
    commonest = _alt_test(data, [], _commonest_answer(data))
    constant_passes = commonest.passed if isinstance(commonest, AltTest) else None
    is_numeric = data.criterion.scale in NUMERIC_SCALES
    for judge, answers in data.answers.items():
        outcome = _alt_test(data, [judge], answers.numbers if is_numeric else answers.levels)
        test = outcome if isinstance(outcome, AltTest) else None
        yield AltTestRow(
            criterion=data.criterion.name,
            judge=judge,
            epsilon=data.settings.alt_test.epsilon,
            winning_rate=test.winning_rate if test else None,
            advantage_probability=test.advantage_probability if test else None,
            raters=test.raters if test else None,
            passed=test.passed if test else None,
            undefined=None if test else str(outcome),
            constant_passes=constant_passes,
            finding=_reconciled(verdicts[judge], test, constant_passes, is_numeric),
        )


def _alt_test(data: CriterionData, judges: list[str], said: Shares) -> AltTest | Undefined:
    resampler, items = data.condensed(judges, data.design.whole, by_rater=True)
    ratings = of_items(data.humans.raters, items)
    try:
        return alt_test(ratings, said.of(items), data.settings.alt_test.epsilon, resampler)
    except Undefined as reason:
        return reason


def _commonest_answer(data: CriterionData) -> Shares:
    values, counts = np.unique(data.humans.raters.value, return_counts=True)
    commonest = values[counts.argmax()] if len(values) else np.nan
    return Shares.of_values(np.where(data.humans.labelled, commonest, np.nan))


def _reconciled(
    verdict: str, test: AltTest | None, constant_passes: bool | None, is_numeric: bool
) -> str | None:
    if test is None:
        return None
    if test.passed and verdict == "revise":
        why = (
            "a judge that always gave the commonest answer would pass too"
            if constant_passes
            else "that shows only that a judge is as near the raters as they are to each other"
        )
        return f"The alt-test is passed, but {why}. Act on the verdict."
    if test.passed or verdict != "use":
        return None
    if is_numeric:
        return (
            "The alt-test is failed, as in it a near miss loses to a rater as a wide one "
            "does. The verdict weighs their size. Act on it, unless you need the exact score."
        )
    return (
        "The alt-test is failed, as it asks for proof that a judge could replace most of your "
        "raters, one by one. Act on the verdict, unless you need that proof."
    )


class FloorRow(TypedDict):
    """criterion and metric"""

    criterion: str
    metric: str
    answer: str | None
    """The constant answer that scores best."""
    value: float | None
    undefined: str | None


def floor_rows(data: CriterionData) -> Iterator[FloorRow]:
    samples: dict[str, dict[str, Sample[Table]]] = {}
    for metric in data.plan.listed:
        if metric.reference not in samples:
            samples[metric.reference] = constant_judges(data, metric)
        values = {
            answer: value
            for answer, sample in samples[metric.reference].items()
            if (value := data.value(metric, sample)) is not None
        }
        best = max(values, key=lambda answer: oriented(metric, values[answer]), default=None)
        yield FloorRow(
            criterion=data.criterion.name,
            metric=metric.name,
            answer=best,
            value=None if best is None else values[best],
            undefined="a constant answer has no value here" if best is None else None,
        )
