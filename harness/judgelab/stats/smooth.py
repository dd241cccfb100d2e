"""The interval of a smooth function of means, by leaving out one unit at a time."""

from collections.abc import Callable

import numpy as np

from judgelab.stats.arrays import Floats, Ints, add_up, compact, effective_size
from judgelab.stats.estimate import Estimate, Resampler
from judgelab.stats.inference import TAIL, critical_t
from judgelab.stats.jackknife import Jackknife


def estimate_of_means(
    size: Callable[..., Floats],
    terms: Floats,
    items: Ints,
    resampler: Resampler,
    *,
    bounds: tuple[float, float],
    tail: float = TAIL,
) -> Estimate:
    """`terms` is terms by items."""
    if not len(items):
        return Estimate(undefined="no item has what it takes")
    weights = resampler.weights(items)
    units, unit = compact(resampler.unit_of_item[items])
    sums = np.array([add_up(unit, weights * term) for term in (np.ones(len(items)), *terms)])
    total = sums.sum(axis=1, keepdims=True)
    resamples = np.hstack([total, total - sums])
    with np.errstate(all="ignore"):
        values = np.asarray(size(*(resamples[1:] / resamples[0])), np.float64)
    if not np.isfinite(values[0]):
        return Estimate(undefined="these items do not vary in the way that it takes")
    value = round(float(values[0]), 12) + 0.0
    if not np.isfinite(values).all():  # it all rests on one unit
        return Estimate(value=value, units=len(units))
    jackknife = Jackknife(value, units, values[1:] - values[0])
    critical = critical_t(jackknife.degrees, tail)
    low, high = value - critical * jackknife.error, value + critical * jackknife.error
    if np.isfinite(bounds).all():
        # Items that are all alike prove no certainty: a share of others may have gone unseen.
        unseen = 1 - tail ** (1 / min(effective_size(weights), len(units)))
        low, high = (
            min(low, value - unseen * (value - bounds[0])),
            max(high, value + unseen * (bounds[1] - value)),
        )
    return Estimate(
        value=value, low=max(low, bounds[0]), high=min(high, bounds[1]), units=len(units)
    )
