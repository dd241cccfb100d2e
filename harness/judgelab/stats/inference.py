"""Student's t tests, adjustments for many tests, and sample sizes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit  # scipy.stats takes a second to import

from judgelab.stats.arrays import Floats
from judgelab.stats.jackknife import Jackknife

ALPHA = 0.05
TAIL = ALPHA / 2
POWER = 0.8


@cache
def critical_t(degrees: float, tail: float = TAIL) -> float:
    return float(stdtrit(degrees, 1 - tail))


def upper_tail(t: float, degrees: float) -> float:
    return float(stdtr(degrees, -t))


@dataclass(frozen=True)
class TTest:
    """A two-sided test that a value is zero, with the interval that agrees with it."""

    value: float
    error: float
    degrees: int
    units: int

    @classmethod
    def of(cls, jackknife: Jackknife) -> "TTest":
        return cls(jackknife.value, jackknife.error, jackknife.degrees, len(jackknife.units))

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
        return (critical_t(self.degrees) + float(ndtri(POWER))) * self.error


def expected_best_of(count: int) -> float:
    """The mean of the largest of so many standard normal draws, by Blom's (1958) formula."""
    return float(ndtri((count - 0.375) / (count + 0.25)))


def size_needed(size: int, reach: float, gap: float) -> int | None:
    """About how large a sample shrinks `reach`, found at `size`, to `gap`. Two digits."""
    if gap <= 0 or reach <= 0:
        return None
    needed = max(size * (reach / gap) ** 2, size + 1)
    step = 10 ** max(int(math.log10(needed)) - 1, 0)
    return int(math.ceil(needed / step) * step)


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
