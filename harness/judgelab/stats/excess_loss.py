"""Whether a group of items has more loss than other items of the same level."""

import math
from dataclasses import dataclass

import numpy as np

from judgelab.stats.arrays import ROUNDING_NOISE, Floats, Ints, add_up, compact, cross_totals
from judgelab.stats.inference import upper_tail

_FEWEST_COMPARABLE = 5


@dataclass(frozen=True)
class Excess:
    loss: float
    """The group's mean loss."""
    excess: float
    """How much of that other items of the same levels do not have."""
    p: float
    """One-sided."""


class ExcessLoss:
    """A cluster-robust score test of a group's term, in a regression of loss on level.

    The sums over all items are taken once, so each group costs only its own size.
    """

    def __init__(self, loss: Floats, level: Ints, unit: Ints, weights: Floats) -> None:
        self._loss, self._weights = loss, weights / weights.mean()
        self._level = compact(level)[1]
        self._unit = compact(unit)[1]
        self._per_level = add_up(self._level, self._weights)
        usual = add_up(self._level, self._weights * loss) / self._per_level
        self._residual = self._weights * (loss - usual[self._level])
        levels, units = len(self._per_level), int(self._unit.max()) + 1
        self._by_unit = None
        if units < len(unit):
            self._by_unit = cross_totals(self._unit, self._level, (units, levels), self._residual)
            self._products = self._by_unit.T @ self._by_unit
        else:  # each unit has one level
            self._products = np.diag(add_up(self._level, self._residual**2))

    def test(self, group: Ints) -> Excess | None:
        """None when there is nothing to compare the group with."""
        level, weights = self._level[group], self._weights[group]
        inside = add_up(level, weights, len(self._per_level))
        share = inside / self._per_level
        information = float(inside @ (1 - share))
        own, expected = self._scores(group, share)
        if information < min(_FEWEST_COMPARABLE, len(group) / 4) or len(own) < 2:
            return None
        variance = share @ (self._products @ share) + own @ (own - 2 * expected)
        t = own.sum() / math.sqrt(variance) if variance > ROUNDING_NOISE else 0.0
        return Excess(
            loss=float(np.average(self._loss[group], weights=weights)),
            excess=float(own.sum() / information),
            p=upper_tail(t, len(own) - 1),
        )

    def _scores(self, group: Ints, share: Floats) -> tuple[Floats, Floats]:
        """For each unit of the group: its residual there, and its levels' shares of all it has."""
        residual = self._residual[group]
        if self._by_unit is None:
            return residual, residual * share[self._level[group]]
        units, unit = compact(self._unit[group])
        return add_up(unit, residual), self._by_unit[units] @ share
