"""Simulated raters and judges whose true agreement is known."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from judgelab.sdk import Criterion, Floats, Ints, Ratings, Scale

RATERS = 3
RATER_NOISE = 0.35
SHARED_BY_A_CLUSTER = 0.3  # of the variance, both of quality and of the judge's errors
CLUSTER_SIZES = {30: 3, 100: 5, 300: 10, 1000: 20}

_LEVELS = {
    Scale.ORDINAL: ("1", "2", "3", "4", "5"),
    Scale.BINARY: ("no", "yes"),
    Scale.NOMINAL: ("red", "green", "blue"),
    Scale.PAIRWISE: ("a", "b", "tie"),
    Scale.CONTINUOUS: (),
}


@dataclass(frozen=True)
class World:
    """Everyone sees an item's hidden quality through noise, and cuts it at the same points."""

    scale: Scale
    items: int
    skewed: bool
    """One level holds 95% of the items; on a continuous scale, the top of the range does."""
    clustered: bool
    judge_noise: float

    @property
    def criterion(self) -> Criterion:
        span = (0.0, 100.0) if self.scale is Scale.CONTINUOUS else None
        return Criterion(
            name="quality", question="?", scale=self.scale, levels=_LEVELS[self.scale], range=span
        )

    def units(self, items: int) -> Ints:
        return np.arange(items) // (CLUSTER_SIZES[self.items] if self.clustered else 1)

    def draw(
        self, random: np.random.Generator, judges: int = 1, items: int | None = None
    ) -> tuple[Ratings, list[Floats]]:
        """The raters' ratings, and the scores of equally good judges."""
        items = items or self.items
        quality = self._correlated(random, items)
        noisy = quality[:, None] + RATER_NOISE * random.standard_normal((items, RATERS))
        values = self._scores(noisy, RATER_NOISE)
        rater = values.argsort(axis=1, kind="stable")
        ratings = Ratings(
            self.criterion,
            items,
            np.repeat(np.arange(items), RATERS),
            np.take_along_axis(values, rater, axis=1).ravel(),
            rater.ravel(),
        )
        errors = [self.judge_noise * self._correlated(random, items) for _ in range(judges)]
        return ratings, [self._scores(quality + error, self.judge_noise) for error in errors]

    def _correlated(self, random: np.random.Generator, items: int) -> Floats:
        units = self.units(items)
        shared = random.standard_normal(units[-1] + 1)[units] * SHARED_BY_A_CLUSTER**0.5
        return shared + random.standard_normal(items) * (1 - SHARED_BY_A_CLUSTER) ** 0.5

    def _scores(self, seen: Floats, noise: float) -> Floats:
        standard = seen / np.hypot(1, noise)
        if self.scale is Scale.CONTINUOUS:
            scores: Floats = 100 * np.minimum(ndtr(standard) / (0.05 if self.skewed else 1), 1)
            return scores.round(1)
        steps = len(_LEVELS[self.scale]) - 1
        below = np.arange(1, steps + 1) * (0.05 / steps if self.skewed else 1 / (steps + 1))
        return np.asarray(self.criterion.values)[np.searchsorted(ndtri(below), standard)]
