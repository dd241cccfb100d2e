"""The contract between the engine and a probe."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from judgelab.model.component import Component
from judgelab.model.rubric import Criterion, Scale
from judgelab.stats.arrays import Floats, ratio


@dataclass(frozen=True, kw_only=True)
class Variant:
    """Items to ask about once more. Without an edit, recorded judgments may already have them."""

    name: str
    edit: Callable[[str], str] | None = None
    """Changes the text that is judged: of a pair, side `a`."""
    both_orders: bool = False
    repeats: int = 1
    """At least."""


@dataclass(frozen=True)
class Verdicts:
    """Items by orders (`ab`, `ba`) by repeats, and NaN where there is no valid judgment.

    Levels are numbers, as in `Criterion.values`. For a pair, `a` is 1, a tie a half and `b` 0.
    """

    scores: Floats
    numbers: Floats
    """Expected scores where there are any, and scores otherwise."""

    @staticmethod
    def per_item(values: Floats) -> Floats:
        """Each item's mean over the other axes, and NaN where all are."""
        flat = values.reshape(len(values), -1)
        return ratio(np.nansum(flat, axis=1), np.isfinite(flat).sum(axis=1, dtype=np.float64))

    @property
    def mean(self) -> Floats:
        return self.per_item(self.numbers)


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One judge on one criterion. Every array has a row for each item."""

    criterion: Criterion
    plain: Verdicts
    varied: Mapping[str, Verdicts]
    """By the name of the variant."""
    human: Verdicts
    """The consensus: `numbers` has its mean, and `scores` its level, or the middle of a tie."""
    lengths: Floats
    """Items by sides: the characters of the text that is judged, and NaN if there is none."""
    own: Floats
    """Items by sides: 1 if the judge's family wrote that text, 0 if not, and NaN if unknown."""


@dataclass(frozen=True, kw_only=True)
class Measure:
    """A size that is a function of means over items, so that the engine can resample it."""

    terms: Sequence[Floats]
    """Each has a value for every item. An item with a NaN in any is left out."""
    size: Callable[..., Floats] = lambda mean: mean
    """Takes each term's mean, as an array over the resamples."""
    harmless: tuple[float, float]
    """A judge is flagged when the whole interval lies outside this."""
    sentence: Callable[[float], str]
    """The size in plain words."""
    neutral: float | None = None
    """The size that no effect has. The sentence says so when the interval holds it."""
    bounds: tuple[float, float] = (-math.inf, math.inf)


@dataclass(frozen=True, kw_only=True)
class Probe(Component):
    scales: Collection[Scale]
    measure: Callable[[Trial], Measure]
    """Raises `Undefined`, with the reason, to be skipped."""
    variants: Sequence[Variant] = ()
