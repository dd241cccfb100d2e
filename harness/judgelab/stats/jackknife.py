"""A statistic together with how much each unit (an item or a cluster) sways it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgelab.stats.arrays import ROUNDING_NOISE, Floats, Ints, add_up

_FEWEST_EFFECTIVE_DEGREES = 9


@dataclass(frozen=True)
class Jackknife:
    value: float
    units: Ints
    deviations: Floats
    """The statistic without each unit, minus `value`."""
    folds: int | None = None
    """Set when a large table was left out by folds: a unit's fold is its code modulo this."""
    hidden_variance: float = 0.0
    """What the bootstrap found beyond the jackknife in a sparse table."""

    @property
    def degrees(self) -> int:
        """Satterthwaite's, as a variance that rests on few of the units is itself uncertain."""
        units, influential = len(self.units), self.influential_units
        effective = round(2 * influential * units / max(units - influential, 1))
        return min(units - 1, max(effective, _FEWEST_EFFECTIVE_DEGREES))

    @cached_property
    def variance(self) -> float:
        variance = float(self._squares.sum()) * (1 - 1 / len(self.units))
        return variance if variance > ROUNDING_NOISE**2 else 0.0

    @property
    def error(self) -> float:
        return math.sqrt(self.variance + self.hidden_variance)

    @cached_property
    def influential_units(self) -> float:
        """How many units the variance rests on: all of them at most, a few in a sparse table."""
        if not self.variance:
            return 0.0
        return float(self._squares.sum() ** 2 / (self._squares @ self._squares))

    @cached_property
    def _squares(self) -> Floats:
        squares: Floats = (self.deviations - self.deviations.sum() / len(self.units)) ** 2
        return squares


def weighted_sum(terms: Sequence[tuple[float, Jackknife]]) -> Jackknife:
    """A linear combination, such as a difference. Units pair up, so what they share cancels."""
    parts = [part for _, part in terms]
    units = np.concatenate([part.units for part in parts])
    # Fold counts are powers of two, so finer folds nest in the coarsest.
    folds = min((part.folds for part in parts if part.folds), default=None)
    if folds:
        units = units % folds
    deviations = np.concatenate([weight * part.deviations for weight, part in terms])
    present = np.flatnonzero(np.bincount(units))
    return Jackknife(
        value=sum(weight * part.value for weight, part in terms),
        units=present,
        deviations=add_up(units, deviations)[present],
        folds=folds,
        # Not squared: the terms of a mean miss the same unseen items, so that does not average out.
        hidden_variance=sum(abs(weight) * part.hidden_variance for weight, part in terms),
    )
