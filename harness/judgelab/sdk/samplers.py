"""The contract between the engine and a sampler."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from judgelab.model.component import Component
from judgelab.stats.arrays import Floats, Ints


@dataclass(frozen=True, kw_only=True)
class Pool:
    """The items that may be drawn, each known by its position."""

    strata: Ints
    """Each item's stratum, with the study's strata fields crossed."""
    hardness: Callable[[], Floats]
    """More is harder, and NaN is unknown. It may call the judges, so ask only if you need it."""

    @property
    def size(self) -> int:
        return len(self.strata)


@dataclass(frozen=True, kw_only=True)
class SampleRequest:
    size: int
    random: np.random.Generator
    allocation: Literal["proportional", "equal"] = "proportional"
    mix: tuple[float, float, float] = (50, 30, 20)
    """The parts of a mixed sample: random, stratified and hard."""


@dataclass(frozen=True, kw_only=True)
class Draw:
    items: Ints
    arms: Sequence[str]
    """For each drawn item, the part of the design that drew it."""
    probabilities: Floats | None
    """For every item of the pool, drawn or not: its chance to enter by any arm. None if unknown."""


@dataclass(frozen=True, kw_only=True)
class Sampler(Component):
    draw: Callable[[Pool, SampleRequest], Draw]
