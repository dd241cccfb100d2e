"""The jackknife, t tests on it, and adjustments for many tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit  # scipy.stats takes a second to import

from judgelab.stats.arrays import ROUNDING_NOISE, Floats, Ints, add_up, compact

ALPHA = 0.05
TAIL = ALPHA / 2
POWER = 0.8

SPARSE_BELOW = 10  # influential units
FEWEST_DEGREES = 9

_HEAVY_TAILS = 4  # a kurtosis, which is the units over the influential ones


@dataclass(frozen=True)
class Jackknife:
    value: float
    units: Ints
    deviations: Floats
    """The statistic without each unit, minus `value`."""
    folds: int | None = None
    """Set when a large table was left out by folds: a unit's fold is its code modulo this."""
    hidden_variance: float = 0.0
    """What no deletion shows, such as the part of rare items that the sample happens to lack."""
    unseen_step: float = 0.0
    """Where no deletion moves the value: about how far a unit of another kind would."""
    copies: Floats | None = None
    """By unit code, where each unit stands for several that are just like it."""

    @cached_property
    def size(self) -> int:
        """How many units there are to leave out."""
        return len(self.units) if self.copies is None else int(self.copies[self.units].sum())

    @property
    def degrees(self) -> int:
        """Satterthwaite's, as a variance that rests on few of the units is itself uncertain."""
        units, influential = self.size, self.influential_units
        effective = round(2 * influential * units / max(units - influential, 1))
        return min(units - 1, max(effective, FEWEST_DEGREES))

    @cached_property
    def variance(self) -> float:
        variance = self._moments[0] * (1 - 1 / self.size)
        return variance if variance > ROUNDING_NOISE**2 else 0.0

    @property
    def error(self) -> float:
        return math.sqrt(self.variance + self.hidden_variance)

    @property
    def influential_units(self) -> float:
        """How many units the variance rests on: all of them at most, a few in a sparse table."""
        squares, fourth_powers = self._moments
        return squares**2 / fourth_powers if self.variance else 0.0

    @property
    def step(self) -> float:
        """How far one of the influential units moves the value."""
        return math.sqrt(self.variance / (self.influential_units or 1))

    @property
    def variance_slope(self) -> float:
        """How fast the variance grows with the true mean, as that of a rare label's share does."""
        pulls = self._pulls()
        return self._sum(pulls**2 * pulls) / self._moments[0] if self.variance else 0.0

    def lean(self, critical: float) -> float:
        """How far that moves an interval's centre: Cornish and Fisher's first term."""
        return self.variance_slope * (2 * critical**2 + 1) / 6

    def with_unseen(self, step: float = 0.0) -> "Jackknife":
        """Where a few units carry the variance, allows for one more, of at least this step.

        Where none does, for one on each side. Agresti and Min (2005) treat paired shares alike.
        """
        if self.influential_units >= SPARSE_BELOW:
            return self
        if self.influential_units * _HEAVY_TAILS < self.size:
            unseen = max(self.step, step) ** 2 * (1 if self.variance else 2)
        else:  # the units are few but alike, which Student's t mostly allows for
            unseen = (step / 2) ** 2
        return replace(self, hidden_variance=max(self.hidden_variance, unseen))

    @cached_property
    def _moments(self) -> tuple[float, float]:
        """The sums of the pulls' squares, and of their fourth powers."""
        squares = self._pulls() ** 2
        return self._sum(squares), self._sum(squares**2)

    def _pulls(self) -> Floats:
        return self._sum(self.deviations) / self.size - self.deviations

    def _sum(self, by_unit: Floats) -> float:
        return float(by_unit.sum() if self.copies is None else self.copies[self.units] @ by_unit)


def weighted_sum(terms: Sequence[tuple[float, Jackknife]]) -> Jackknife:
    """A linear combination, such as a difference. Units pair up, so what they share cancels."""
    parts = [part for _, part in terms]
    if any(part.copies is not parts[0].copies for part in parts):
        raise ValueError("units that stand for different items cannot pair up")
    # Fold counts are powers of two, so finer folds nest in the coarsest.
    folds = min((part.folds for part in parts if part.folds), default=None)
    if all(part.folds == folds and np.array_equal(part.units, parts[0].units) for part in parts):
        units, deviations = (
            parts[0].units,
            reduce(np.add, (x * part.deviations for x, part in terms)),
        )
    else:
        codes = np.concatenate([part.units for part in parts])
        units, unit = compact(codes % folds if folds else codes)
        deviations = add_up(unit, np.concatenate([x * part.deviations for x, part in terms]))
    return Jackknife(
        value=sum(weight * part.value for weight, part in terms),
        units=units,
        deviations=deviations,
        folds=folds,
        copies=parts[0].copies,
        # Not squared: the terms of a mean miss the same unseen items, so that does not average out.
        hidden_variance=sum(abs(weight) * part.hidden_variance for weight, part in terms),
        unseen_step=max(part.unseen_step for part in parts),
    )


@dataclass(frozen=True)
class TTest:
    """A two-sided test that a value is zero, with the interval that agrees with it."""

    value: float
    error: float
    degrees: int
    units: int

    @classmethod
    def of(cls, jackknife: Jackknife) -> "TTest":
        return cls(jackknife.value, jackknife.error, jackknife.degrees, jackknife.size)

    @property
    def low(self) -> float:
        return self.value - critical_t(self.degrees) * self.error

    @property
    def high(self) -> float:
        return self.value + critical_t(self.degrees) * self.error

    @property
    def p(self) -> float:
        if not self.value:
            return 1.0
        by_t = 2 * upper_tail(abs(self.value) / self.error, self.degrees) if self.error else 0.0
        # However alike the units are, all of them fall on one side by chance this often.
        return max(by_t, 0.5 ** (self.units - 1))

    @property
    def detectable(self) -> float:
        """The smallest true value that this test finds four times in five."""
        return (critical_t(self.degrees) + normal_quantile(POWER)) * self.error


def difference(one: Jackknife, other: Jackknife) -> TTest:
    return contrast([(1, one), (-1, other)])


def contrast(terms: Sequence[tuple[float, Jackknife]]) -> TTest:
    """Of weights that add up to zero. Only a value less itself is certain to be nothing."""
    if all(part is terms[0][1] for _, part in terms):
        return replace(TTest.of(terms[0][1]), value=0.0, error=0.0)
    step = max(abs(weight) * part.step for weight, part in terms)
    step = step or max(abs(weight) * part.unseen_step for weight, part in terms)
    return TTest.of(weighted_sum(terms).with_unseen(step))


@cache
def critical_t(degrees: float, tail: float = TAIL) -> float:
    return float(stdtrit(degrees, 1 - tail))


def upper_tail(t: float, degrees: float) -> float:
    return float(stdtr(degrees, -t))


def normal_quantile(share: float) -> float:
    return float(ndtri(share))


def holm(p: Sequence[float]) -> Floats:
    """Adjusted so that the chance of any false finding stays at the level (Holm, 1979)."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.asarray(p)[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def benjamini_yekutieli(p: Sequence[float]) -> Floats:
    """Adjusted for the false discovery rate under any dependence (2001)."""
    order, ranks = np.argsort(p), np.arange(1, len(p) + 1)
    scaled = np.asarray(p)[order] * len(p) * (1 / ranks).sum() / ranks
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(adjusted, 1)


def expected_best_of(count: int) -> float:
    """The mean of the largest of so many standard normal draws, by Blom's (1958) formula."""
    return normal_quantile((count - 0.375) / (count + 0.25))
