"""The raters among themselves: the `raters` table, and how far their labels can be relied on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from judgelab.analysis.bench import Bench
from judgelab.analysis.estimates import estimate_fields
from judgelab.model.result import Row
from judgelab.model.rubric import Scale
from judgelab.stats.estimate import Estimate
from judgelab.stats.metric import RaterMetric
from judgelab.stats.ratings import Ratings
from judgelab.stats.sample import rating_patterns

_ONE_RATING = Estimate(undefined="no item has two ratings")
_CONTINUOUS_NEAR_MISS = 0.25  # of the range
_READINGS = ((0.4, "poor"), (0.6, "needs work"), (0.8, "acceptable"))


def rater_rows(bench: Bench, known: Iterable[RaterMetric]) -> Iterator[Row]:
    metrics = [metric for metric in known if bench.criterion.scale in metric.scales]
    patterns = rating_patterns(bench.humans.raters)
    for scope in (bench.design.whole, *bench.design.strata):
        sample = patterns.of(scope.items)
        estimates = bench.design.resampler.estimate(sample, metrics) if len(sample.item) else {}
        for metric in metrics:
            yield {
                "criterion": bench.criterion.name,
                "stratum": scope.name,
                "metric": metric.name,
                **estimate_fields(estimates.get(metric.name, _ONE_RATING)),
                "n": len(sample.item),
            }


@dataclass(frozen=True)
class Reliability:
    alpha: float | None
    conflicts: float | None
    """The share of pairs of ratings that differ by more than a near miss. None with one rater."""

    @classmethod
    def of(cls, ratings: Ratings, rows: Iterable[Row]) -> "Reliability":
        overall = {row["metric"]: row["value"] for row in rows if not row["stratum"]}
        return cls(overall.get("krippendorff_alpha"), _conflict_share(ratings))

    @property
    def reading(self) -> str:
        if self.alpha is None:
            return "unknown"
        return next((word for below, word in _READINGS if self.alpha < below), "strong")


def _conflict_share(ratings: Ratings) -> float | None:
    others, criterion = ratings.leaving_each_out(), ratings.criterion
    if not len(others.item):
        return None
    own = ratings.value[others.item]
    if criterion.range:
        span = criterion.range[1] - criterion.range[0]
        return float(np.mean(np.abs(own - others.value) > _CONTINUOUS_NEAR_MISS * span))
    steps = np.abs(ratings.level[others.item] - others.level)
    if criterion.scale is Scale.ORDINAL:
        return float(np.mean(steps > 1))
    if criterion.scale is Scale.PAIRWISE and "tie" in criterion.levels:
        tie = criterion.value_of("tie")
        steps = steps * (own != tie) * (others.value != tie)
    return float(np.mean(steps > 0))
