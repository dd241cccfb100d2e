"""What a metric declares about itself, so that one resampler can serve them all."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from judgelab.model.component import Component
from judgelab.model.rubric import Scale
from judgelab.stats.arrays import Floats
from judgelab.stats.plain_function import weighted_form
from judgelab.stats.tables import RaterTable, Table, Weighted

T = TypeVar("T", bound=Weighted)

Reference = Literal["mean", "category"]
Direction = Literal["higher", "lower", "zero"]


@dataclass(frozen=True, kw_only=True)
class Statistic(Component, Generic[T]):
    compute: Callable[[T], Floats]
    """One value for each resample, and NaN where there is none. May raise `Undefined`."""
    scales: Collection[Scale]
    bounds: tuple[float, float] = (-math.inf, math.inf)
    undefined: str = "it has no value for these scores"
    """Why the value can be NaN."""
    noise_floor: Callable[[T], float] | None = None
    """How much chance alone adds to the value, for a statistic that can only err upward."""


@dataclass(frozen=True, kw_only=True)
class Metric(Statistic[Table]):
    """How well a judge agrees with the raters' consensus."""

    reference: Reference
    """`mean` compares values on the scale; `category` compares levels, and shares ties."""
    better: Direction = "higher"
    needs: Literal["failures", "probabilities"] | None = None

    @classmethod
    def from_function(
        cls,
        function: Callable[..., float],
        *,
        scales: Collection[Scale],
        reference: Reference,
        better: Direction = "higher",
        bounds: tuple[float, float] = (-math.inf, math.inf),
    ) -> "Metric":
        """A metric from a plain `function(judge, human)` of two arrays, named after it."""
        return cls(
            name=function.__name__,
            summary=(function.__doc__ or "").strip().partition("\n")[0],
            compute=weighted_form(function),
            scales=scales,
            reference=reference,
            better=better,
            bounds=bounds,
        )


@dataclass(frozen=True, kw_only=True)
class RaterMetric(Statistic[RaterTable]):
    """How well the raters agree among themselves."""
