"""Items as shares of a table's cells: the form in which data is resampled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, Self

import numpy as np

from judgelab.model.rubric import Criterion
from judgelab.stats.arrays import Floats, Ints, Mask, add_up, compact, distinct_rows, spans
from judgelab.stats.kinds import Rows
from judgelab.stats.metric import T
from judgelab.stats.ratings import Ratings
from judgelab.stats.tables import RaterTable, Table

_CONTINUOUS_PRIOR_POINTS = 3
_MOST_PRIOR_POINTS = 11
_FEW_OF_MANY = 8  # looking up under one entry in so many beats a pass over all


@dataclass(frozen=True)
class Shares:
    """Each item's value, or its several values with the share of each. Sorted by item."""

    item: Ints
    value: Floats
    share: Floats
    probabilities: Floats | None = None

    @classmethod
    def of_values(cls, values: Floats) -> Self:
        """From one value for each item, NaN where it has none."""
        item = np.flatnonzero(np.isfinite(values))
        return cls(item, values[item], np.ones(len(item)))

    @classmethod
    def of_levels(cls, shares: Floats, criterion: Criterion) -> Self:
        """From a matrix of items by levels."""
        item, level = np.divmod(np.flatnonzero(shares != 0), shares.shape[1])
        return cls(item, np.asarray(criterion.values)[level], shares[item, level])

    @classmethod
    def joined(cls, parts: Sequence["Shares"]) -> Self:
        """One after another, without probabilities."""
        columns = zip(*((part.item, part.value, part.share) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def at(self, items: Ints) -> "Shares":
        """With each position in `items` as an item, and without probabilities."""
        position, entry = self.matching(items)
        return Shares(position, self.value[entry], self.share[entry])

    def of(self, items: Ints) -> "Shares":
        """Only these items, which must be sorted."""
        entry = self.matching(items)[1]
        stated = None if self.probabilities is None else self.probabilities[entry]
        return Shares(self.item[entry], self.value[entry], self.share[entry], stated)

    def whole(self) -> Self:
        """With each item's shares summing to 1, also where a failed judgment took some away."""
        if self._is_one_for_each and (self.share == 1).all():
            return self
        return replace(self, share=self.share / add_up(self.item, self.share)[self.item])

    def matching(self, items: Ints) -> tuple[Ints, Ints]:
        """Every pair of a position in `items` and an entry here for that item."""
        if (top := items.max(initial=0)) < len(self.item) and self._is_one_for_each:
            return np.arange(len(items)), items
        if len(items) * _FEW_OF_MANY < top:
            starts, ends = np.searchsorted(self.item, [items, items + 1])
            lengths = ends - starts
        else:
            per_item = np.bincount(self.item, minlength=top + 1)
            lengths = per_item[items]
            starts = per_item.cumsum()[items] - lengths
        is_single = lengths.max(initial=0) <= 1
        positions = np.flatnonzero(lengths) if is_single else np.arange(len(items)).repeat(lengths)
        return positions, spans(starts, lengths)

    @property
    def rows(self) -> Rows:
        stated = () if self.probabilities is None else self.probabilities.T
        return self.item, [self.value, self.share, *stated]

    @cached_property
    def _is_one_for_each(self) -> bool:
        """Then an item is its own entry's position."""
        return np.array_equal(self.item, np.arange(len(self.item)))


@dataclass(frozen=True)
class Sample(Generic[T]):
    """Entries of item, cell and share, sorted by item."""

    cells: T
    """With no column of weights yet."""
    item: Ints
    cell: Ints
    share: Floats
    prior: Ints
    """A cell for each pair of levels, seen or not, row by row. A long scale lends only some."""

    def of(self, items: Ints) -> Self:
        """Only these items, which must be sorted."""
        if len(items) * _FEW_OF_MANY < len(self.item):
            (starts, lengths), items = self._index, self.among(items)
            keep = spans(starts[items], lengths[items])
        else:
            wanted = np.zeros(items.max(initial=0) + 2, np.bool_)  # the last is for all beyond
            wanted[items] = True
            keep = np.flatnonzero(wanted.take(self.item, mode="clip"))
        if len(keep) == len(self.item):
            return self
        return replace(self, item=self.item[keep], cell=self.cell[keep], share=self.share[keep])

    def among(self, items: Ints) -> Ints:
        """Those of the items that the sample holds."""
        if items.max(initial=0) < len(self.items) == self.item[-1] + 1:  # it lacks none
            return items
        return items[self._holds.take(items, mode="clip")]

    @cached_property
    def items(self) -> Ints:
        is_new = self.item[1:] != self.item[:-1]
        return self.item if is_new.all() else np.append(self.item[:1], self.item[1:][is_new])

    def table(self) -> T:
        """The data as observed, and no resample."""
        used, cell = compact(self.cell)
        return self.cells.take(used, add_up(cell, self.share)[:, None])

    @cached_property
    def _holds(self) -> Mask:
        """By item, and last for all that lie beyond."""
        return np.append(self._index[1] > 0, False)

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        lengths = np.bincount(self.item)
        return lengths.cumsum() - lengths, lengths


def pair_up(criterion: Criterion, human: Shares, judge: Shares) -> Sample[Table]:
    """Crosses each item's human shares with its judge's shares, for items that have both."""
    left, right = judge.matching(human.item)
    prior_human, prior_judge = _prior_pairs(criterion, human.value, judge.value)
    humans = np.concatenate([human.value[left], prior_human])
    judges = np.concatenate([judge.value[right], prior_judge])
    probabilities = None
    if judge.probabilities is not None:
        certain = prior_judge[:, None] == np.asarray(criterion.values)
        probabilities = np.concatenate([judge.probabilities[right], certain])
    first, cell = distinct_rows(humans, judges, *(() if probabilities is None else probabilities.T))
    every = Table(
        criterion=criterion,
        weights=np.empty((len(humans), 0)),
        human=humans,
        judge=judges,
        probabilities=probabilities,
    )
    return Sample(
        cells=every.take(first, every.weights[first]),
        item=human.item[left],
        cell=cell[: len(left)],
        share=human.share[left] * judge.share[right],
        prior=cell[len(left) :],
    )


def rating_patterns(ratings: Ratings) -> Sample[RaterTable]:
    """The items that have two ratings or more, each in the cell of those rated just like it."""
    ratings = ratings.where(ratings.per_item[ratings.item] > 1)
    items, row = compact(ratings.item)
    shape = (len(items), int(ratings.per_item.max(initial=2)))
    order = slice(None) if ratings.rater is None else np.lexsort((ratings.rater, ratings.item))
    place = row, np.arange(len(row)) - ratings.starts[ratings.item]
    values, raters = np.full(shape, np.nan), np.full(shape, -1, np.intp)
    values[place] = ratings.value[order]
    raters[place] = 0 if ratings.rater is None else ratings.rater[order]
    if len(items):
        values, raters = _with_prior_patterns(ratings, values, raters)
    first, cell = distinct_rows(*values.T, *raters.T)
    cells = RaterTable(
        criterion=ratings.criterion,
        weights=np.empty((len(first), 0)),
        values=values[first],
        raters=None if ratings.rater is None else raters[first],
    )
    return Sample(cells, items, cell[: len(items)], np.ones(len(items)), cell[len(items) :])


def _with_prior_patterns(ratings: Ratings, values: Floats, raters: Ints) -> tuple[Floats, Ints]:
    """Adds items on which the commonest team splits in two halves, over every pair of values."""
    first, team_of_item = distinct_rows(*raters.T)
    team = raters[first[np.bincount(team_of_item).argmax()]]
    one, other = _prior_pairs(ratings.criterion, ratings.value)
    split = np.where(np.arange(len(team)) % 2 == 0, one[:, None], other[:, None])
    split[:, team < 0] = np.nan
    return np.concatenate([values, split]), np.concatenate([raters, np.tile(team, (len(one), 1))])


def _prior_pairs(criterion: Criterion, *seen: Floats) -> tuple[Floats, Floats]:
    points = np.asarray(criterion.values)
    if len(points) > _MOST_PRIOR_POINTS:
        points = points[np.linspace(0, len(points) - 1, _MOST_PRIOR_POINTS).round().astype(np.intp)]
    # Continuous scores that spread out need no widening. Those that pile up act like levels.
    if criterion.range and any(map(_piles_up, seen)):
        points = np.linspace(*criterion.range, _CONTINUOUS_PRIOR_POINTS)
    return np.repeat(points, len(points)), np.tile(points, len(points))


def _piles_up(values: Floats) -> bool:
    """Whether one value is over half of all, and so is also the middle one."""
    middle = len(values) // 2
    return bool(len(values) and (values == np.partition(values, middle)[middle]).sum() > middle)
