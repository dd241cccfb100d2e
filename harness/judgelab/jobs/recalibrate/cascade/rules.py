"""The cascades that one criterion could have, and how the choice among them fares held out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgelab.jobs.recalibrate.cascade.lineup import line_up
from judgelab.measuring.answers import Answers, Usage
from judgelab.measuring.criterion import CriterionData
from judgelab.measuring.evidence import Evidence
from judgelab.measuring.map_learner import FOLDS
from judgelab.model.cascade import ALWAYS, Calls, Cascade
from judgelab.model.tables import calls_by_subject
from judgelab.stats.arrays import Floats, Ints, Mask, add_up, compact
from judgelab.stats.metric import oriented
from judgelab.stats.sample import Shares, pair_up

_BUDGETS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)  # as shares of the dear judge's cost
_MOST_LIMITS = 10


@dataclass(frozen=True)
class Rule:
    cascade: Cascade
    is_escalated: Mask
    """For each of the bench's items."""
    limits: int = 1
    """How many limits of doubt its team has, with that of always asking the dear judge."""


@dataclass(frozen=True)
class Point:
    """Of the curve: the best rule within a budget, and for each fold the best without it."""

    rule: Rule
    held_out: Answers
    as_saved: Answers | None
    """What `rule` says of every item, if some fold chose another."""
    escalated: float
    cost_per_1000_usd: float | None


def limits_among(doubts: Floats) -> list[float]:
    """Values that occur, rising, with the highest among them."""
    doubts = doubts[np.isfinite(doubts)]
    if len(distinct := np.unique(doubts)) > _MOST_LIMITS:
        places = np.arange(1, _MOST_LIMITS + 1) / _MOST_LIMITS
        distinct = np.unique(np.quantile(doubts, places, method="lower"))
    return [float(each) for each in distinct]


class Bench:
    """The labelled items that the dear judge was asked about, with all that the judges said."""

    def __init__(self, evidence: Evidence, data: CriterionData, *, is_ordered: bool) -> None:
        self.data, self._evidence, name = data, evidence, data.criterion.name
        self.metric = data.plan.default if data.plan.ranking.needs else data.plan.ranking
        self._verdicts = {judge: evidence.verdicts_of(judge, name) for judge in data.answers}
        self._prices = {j: Usage.of(rows).cost_per_1000_usd for j, rows in self._verdicts.items()}
        labelled = np.flatnonzero(data.humans.labelled)
        fitness = {j: self._fitnesses(own, [labelled])[0] for j, own in data.answers.items()}
        self.lineup = line_up(list(data.answers), fitness, self._prices, is_ordered=is_ordered)
        dear = data.answers[self.lineup.dear]
        self.items = labelled[(dear.valid + dear.failed)[labelled] > 0]
        self._all = np.ones(len(self.items), np.bool_)
        self.weights = data.design.weights[self.items]
        self.units = data.design.resampler.unit_of_item[self.items]

    @cached_property
    def calls(self) -> list[Calls]:
        judges = {self.lineup.dear, *(judge for team in self.lineup.teams for judge in team)}
        rows = {j: self._evidence.judgments_of(j, self.data.criterion.name) for j in judges}
        calls = {judge: calls_by_subject(own) for judge, own in rows.items()}
        subjects = self.data.design.keys[self.items].iter_rows()
        return [{judge: calls[judge].get(each, ()) for judge in judges} for each in subjects]

    def asking_all(self, team: tuple[str, ...] = ()) -> Point:
        """Its verdicts are the dear judge's, so nothing is fitted."""
        limits = max((r.limits for r in self._rules if r.cascade.cheap == team), default=1)
        rule = Rule(self._cascade(team, ALWAYS), self._all, limits)
        return self._point(rule, [(self._all, rule)])

    def curve(self) -> list[Point]:
        """Cheapest first. A rule's cost needs no label, so each fold has the same choice."""
        rules = sorted((r for r in self._rules if self._spend(r) <= _BUDGETS[-1]), key=self._spend)
        fold = compact(self.units)[1] % FOLDS
        folds = [fold == each for each in np.unique(fold)]
        is_scored = self.data.answers[self.lineup.dear].valid[self.items] > 0
        fitted_on = [self.items[is_scored], *(self.items[is_scored & ~each] for each in folds)]
        answers = (self._answers([(self._all, rule)]) for rule in rules)
        fitness = np.array([self._fitnesses(each, fitted_on) for each in answers])
        spends, points = [self._spend(rule) for rule in rules], dict[int, Point]()
        for within in filter(None, np.searchsorted(spends, _BUDGETS, "right")):
            best, *without = fitness[:within].argmax(axis=0)
            if best not in points:
                chosen = [(each, rules[n]) for each, n in zip(folds, without, strict=True)]
                points[best] = self._point(rules[best], chosen)
        return list(points.values())

    @cached_property
    def _rules(self) -> list[Rule]:
        return [rule for team in self.lineup.teams for rule in self._rules_of(team)]

    def _rules_of(self, team: tuple[str, ...]) -> Iterator[Rule]:
        unlimited = self._cascade(team, ALWAYS)
        doubts = np.array([unlimited.cheap_doubt(item, self.data.criterion) for item in self.calls])
        limits = limits_among(doubts)
        if len(team) > 1 and len(limits) > 1:
            limits.pop()  # with which all but its first judge would be paid for nothing
        for limit in limits:
            yield Rule(self._cascade(team, limit), doubts > limit, len(limits) + 1)

    def _cascade(self, team: tuple[str, ...], limit: float) -> Cascade:
        dear = self.lineup.dear
        voting = tuple(j for j in (*team, dear) if self._evidence.judges[j] == "vote")
        return Cascade(cheap=team, dear=dear, most_doubt=limit, voting=voting)

    def _point(self, saved: Rule, folds: Sequence[tuple[Mask, Rule]]) -> Point:
        escalated = sum(self.weights[where & rule.is_escalated].sum() for where, rule in folds)
        cost = sum(self._cost(rule, where) for where, rule in folds)
        is_steady = all(rule is saved for _, rule in folds)
        return Point(
            rule=saved,
            held_out=self._answers(folds),
            as_saved=None if is_steady else self._answers([(self._all, saved)]),
            escalated=round(float(escalated / self.weights.sum()), 9),
            cost_per_1000_usd=round(cost, 9) if self._is_priced(folds) else None,
        )

    def _is_priced(self, folds: Sequence[tuple[Mask, Rule]]) -> bool:
        return all(self._prices[j] is not None for _, rule in folds for j in rule.cascade.members)

    def _answers(self, folds: Sequence[tuple[Mask, Rule]]) -> Answers:
        level, number = np.full((2, self.data.design.size), np.nan)
        for where, rule in folds:
            stages = {rule.cascade.first[0]: where, rule.cascade.dear: where & rule.is_escalated}
            for judge, is_its_turn in stages.items():
                own, items = self.data.answers[judge], self.items[is_its_turn]
                levels = np.full(len(level), np.nan)
                levels[own.levels.item] = own.levels.value
                level[items], number[items] = levels[items], own.mean[items]
        valid, failed = np.isfinite(level).astype(np.float64), np.zeros(len(level))
        failed[self.items] = 1 - valid[self.items]
        return Answers(
            numbers=Shares.of_values(number),
            levels=Shares.of_values(level),
            forecasts=None,
            planned=np.ones(len(level)),
            valid=valid,
            failed=failed,
            lost=failed,
        )

    def _fitnesses(self, answers: Answers, item_sets: Sequence[Ints]) -> list[float]:
        data, kind = self.data, self.metric.reference
        sample = pair_up(data.criterion, data.humans.reference(kind), answers.shares(kind))
        values = (data.value(self.metric, sample.of(items)) for items in item_sets)
        return [-np.inf if each is None else oriented(self.metric, each) for each in values]

    def _spend(self, rule: Rule) -> float:
        """As a share of the dear judge's cost. Without prices, the cheap judges count as free."""
        if self.lineup.basis != "prices":
            return float(np.average(rule.is_escalated, weights=self.weights))
        in_full = float(self._costs[self.lineup.dear].sum())
        return self._cost(rule, self._all) / in_full if in_full else np.inf

    def _cost(self, rule: Rule, where: Mask) -> float:
        cheap = sum(self._costs[judge][where].sum() for judge in rule.cascade.cheap)
        return float(cheap + self._costs[rule.cascade.dear][where & rule.is_escalated].sum())

    @cached_property
    def _costs(self) -> dict[str, Floats]:
        """What each item or part adds to a judge's cost for 1,000 items."""
        design = self.data.design
        is_first = design.ids.gather(self.items).is_first_distinct().to_numpy()
        scale = 1000 * self.weights / self.weights[is_first].sum()
        return {
            judge: scale
            * add_up(design.positions(rows), rows["cost_usd"].fill_null(0).to_numpy(), design.size)[
                self.items
            ]
            for judge, rows in self._verdicts.items()
        }
