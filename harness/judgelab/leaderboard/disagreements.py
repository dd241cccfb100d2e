"""The items behind the figures: where a judge departs from the raters, and where it does not.

A result has room for only some of them. It takes the widest gaps, and lets the strata and the
cells of the confusion matrix take turns, so that each has items to show.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import TypedDict

import numpy as np

from judgelab.leaderboard.patterns import confusion_cells, score_names
from judgelab.measuring.criterion import CriterionData, spelled
from judgelab.model.rubric import NUMERIC_SCALES
from judgelab.stats.arrays import ROUNDING_NOISE, Floats, Ints, Mask, add_up

_ROWS_IN_ALL = 6_000
_ROWS_FOR_ONE_JUDGE = (20, 500)
_NEAR_ON_A_RANGE = 0.1
_ONE_FAILURE_IN = 10


class DisagreementRow(TypedDict):
    """criterion, judge and item among its most telling disagreements, the widest gap first"""

    criterion: str
    judge: str
    item_id: str
    part: int | None
    part_strata: list[str]
    """Those that the part is in by its own keys."""
    consensus: str
    score: str | None
    """Null where the judge gave no verdict."""
    distance: float | None
    """From 0 to 1."""
    gap: float | None
    """The same in the units of a numeric scale."""
    cells: list[list[str]]
    """The consensus and score of each cell of `confusion_matrices` in which it counts."""
    priority: int
    """Where there is room for only some of a judge's rows, the lowest are the ones to keep."""


class AgreementRow(DisagreementRow):
    """criterion, judge and item among some that are no disagreement"""


class DisagreementCountRow(TypedDict):
    """criterion, judge and stratum"""

    criterion: str
    judge: str
    stratum: str
    disagreements: int
    """All of them, whether or not the table `disagreements` has room for them."""
    no_verdict: int
    """How many of those are for want of a verdict."""


def rows_for_each(judges: int, criteria: int) -> int:
    return int(np.clip(_ROWS_IN_ALL // max(judges * criteria, 1), *_ROWS_FOR_ONE_JUDGE))


def disagreements(gaps: "Gaps", most: int) -> tuple[int, list[DisagreementRow]]:
    """How many there are, and the `most` telling."""
    widest, failed = gaps.widest_first(gaps.differs), np.flatnonzero(gaps.failed)
    turns = np.concatenate([gaps.turns(widest), _ONE_FAILURE_IN * (gaps.turns(failed) + 1)])
    return len(turns), gaps.rows(np.concatenate([widest, failed]), turns, most)


def agreement_rows(gaps: "Gaps", most: int) -> Iterator[AgreementRow]:
    items = np.flatnonzero(gaps.scored & ~gaps.differs)
    yield from gaps.rows(items, gaps.turns(items), most // 2)


def count_rows(data: CriterionData, judge: str, gaps: "Gaps") -> Iterator[DisagreementCountRow]:
    for scope in (data.design.whole, *data.design.strata):
        failed = int(gaps.failed[scope.items].sum())
        yield DisagreementCountRow(
            criterion=data.criterion.name,
            judge=judge,
            stratum=scope.name,
            disagreements=int(gaps.differs[scope.items].sum()) + failed,
            no_verdict=failed,
        )


class Gaps:
    """How far one judge is from the raters on each item."""

    def __init__(self, data: CriterionData, judge: str) -> None:
        self._data, self._judge = data, judge
        answers, labelled = data.answers[judge], data.humans.labelled
        self._is_numeric = data.criterion.scale in NUMERIC_SCALES
        self.distance, near = _distances(data, judge)
        self.scored = labelled & (answers.valid > 0)
        self.differs = labelled & (self.distance > near + ROUNDING_NOISE)
        self.failed = labelled & (answers.valid == 0) & (answers.failed > 0)

    @cached_property
    def cells(self) -> tuple[Ints, Ints]:
        return confusion_cells(self._data, self._judge)

    @cached_property
    def _strata(self) -> tuple[Ints, Ints]:
        """Each item with each stratum that it is in."""
        strata = [scope.items for scope in self._data.design.strata]
        stratum = np.arange(len(strata)).repeat([len(items) for items in strata])
        return np.concatenate([stratum[:0], *strata]), stratum

    def widest_first(self, among: Mask) -> Ints:
        """Among equals, those that no rater scored as the judge did are the clearest errors."""
        items, support = np.flatnonzero(among), _support(self._data, self._judge)
        return items[np.lexsort((support[items], -self.distance[items]))]

    def turns(self, ranked: Ints) -> Ints:
        """When each item is due: by its rank, or sooner as the strata and the cells take turns."""
        if not len(ranked):
            return ranked
        place = np.full(self._data.design.size, -1)
        place[ranked] = turn = np.arange(len(ranked))
        for item, group in (self._strata, self.cells):
            waiting = np.flatnonzero((places := place[item]) >= 0)
            codes = np.sort(group[waiting] * len(place) + places[waiting])
            queue, own = np.divmod(codes, len(place))
            heads = np.flatnonzero(np.diff(queue, prepend=-1))
            lengths = np.diff(heads, append=len(own))
            first = np.argsort(np.argsort(own[heads], kind="stable")).repeat(lengths)
            nth = np.arange(len(own)) - heads.repeat(lengths)
            np.minimum.at(turn, own, first + nth * len(heads))
        return turn

    def rows(self, items: Ints, turns: Ints, most: int) -> list[DisagreementRow]:
        """Of the `most` items whose turns come first, in the order given."""
        latest = np.partition(turns, most)[most] if len(turns) > most else np.inf
        due = np.flatnonzero(turns <= latest)
        kept = due[np.argsort(turns[due], kind="stable")[:most]]
        priorities = np.argsort(kept)
        items, criterion = items[kept[priorities]], self._data.criterion
        span = criterion.bounds[1] - criterion.bounds[0] if self._is_numeric else None
        distances = [float(self.distance[i]) if self.scored[i] else None for i in items.tolist()]
        return [
            DisagreementRow(
                criterion=criterion.name,
                judge=self._judge,
                item_id=item_id,
                part=part,
                part_strata=strata,
                consensus=consensus,
                score=None if distance is None else score,
                distance=None if distance is None else round(distance, 6),
                gap=None if distance is None or span is None else float(f"{distance * span:.6g}"),
                cells=cells,
                priority=priority,
            )
            for (item_id, part), strata, consensus, score, distance, cells, priority in zip(
                self._data.design.keys[items].rows(),
                self._strata_of_parts(items),
                *self._spelled(items),
                distances,
                self._named_cells(items),
                priorities.tolist(),
                strict=True,
            )
        ]

    def _strata_of_parts(self, items: Ints) -> list[list[str]]:
        strata: list[list[str]] = [[] for _ in items]
        for scope in self._data.design.strata_of_parts:
            for place in np.flatnonzero(np.isin(items, scope.items)):
                strata[place].append(scope.name)
        return strata

    def _spelled(self, items: Ints) -> Iterator[list[str]]:
        """The consensus, and then the judge's score."""
        criterion, consensus = self._data.criterion, self._data.humans.consensus
        answers = self._data.answers[self._judge]
        if self._is_numeric:
            sides = consensus.value[items, None], answers.mean[items, None]
        else:
            sides = consensus.shares[items], answers.by_level(criterion)[items]
        spell = cache(lambda answer: spelled(np.frombuffer(answer), criterion))
        return ([spell(answer.tobytes()) for answer in side] for side in sides)

    def _named_cells(self, items: Ints) -> Iterator[list[list[str]]]:
        names, (owner, cell) = score_names(self._data.criterion), self.cells
        for start, end in np.searchsorted(owner, [items, items + 1]).T.tolist():
            yield [[names[i] for i in divmod(c, len(names))] for c in cell[start:end].tolist()]


def _distances(data: CriterionData, judge: str) -> tuple[Floats, float]:
    """Each item's, from 0 to 1; and the largest that is still agreement."""
    criterion, answers, consensus = data.criterion, data.answers[judge], data.humans.consensus
    if criterion.scale not in NUMERIC_SCALES:
        return _mean_over_levels(data, judge, consensus.shares == 0).round(12), 0.0
    numbers, span = answers.numbers.whole(), criterion.bounds[1] - criterion.bounds[0]
    errors = numbers.share * np.abs(numbers.value - consensus.value[numbers.item])
    near = np.diff(criterion.values).min() / 2 / span if criterion.levels else _NEAR_ON_A_RANGE
    return (add_up(numbers.item, errors, data.design.size) / span).round(12), float(near)


def _support(data: CriterionData, judge: str) -> Floats:
    if not data.criterion.levels:
        return np.zeros(data.design.size)
    return _mean_over_levels(data, judge, data.humans.raters.counts)


def _mean_over_levels(data: CriterionData, judge: str, by_level: Floats | Mask) -> Floats:
    """For each item: the mean of its row, at the levels that the judge gave."""
    said = data.answers[judge].levels.whole()
    found = by_level[said.item, np.searchsorted(data.criterion.values, said.value)]
    return add_up(said.item, said.share * found, data.design.size)
