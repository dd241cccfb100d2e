"""Fits a score map: from a signal to the raters' scale. Every map rises, so order is kept."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from judgelab.model.rubric import Criterion
from judgelab.stats.arrays import Floats, Ints, Mask, add_up
from judgelab.stats.tables import Table

Map = dict[str, Any]
"""The `scores`, `cuts` and `curve` of a recipe."""

_MOST_POINTS = 21
_MOST_THRESHOLDS = 99
_NUDGE = 1e-6


@dataclass(frozen=True, kw_only=True)
class Target:
    """The consensus on the items to learn from."""

    criterion: Criterion
    value: Floats
    """On a yes-or-no scale, the share of yes."""
    shares: Floats
    weights: Floats
    merit: Callable[[Table], Floats]
    """The ranking metric, turned so that more is better."""

    def of(self, items: Ints | Mask) -> "Target":
        return replace(
            self, value=self.value[items], shares=self.shares[items], weights=self.weights[items]
        )

    def mean(self, values: Floats) -> Any:
        return np.average(values, axis=0, weights=self.weights)


def nearest(signal: Floats, target: Target) -> Map:
    """The signal as it is, and its nearest level."""
    ends = np.array(target.criterion.bounds)
    return _along(ends, ends, target)


def offset(signal: Floats, target: Target) -> Map:
    ends = np.array(target.criterion.bounds)
    return _along(ends - target.mean(target.value - signal), ends, target)


def isotonic(signal: Floats, target: Target) -> Map:
    """Each pooled block is one point, at its centre (Oron and Flournoy, 2017)."""
    from scipy.optimize import isotonic_regression  # slow to import

    points, code, weights = _distinct(signal, target)
    fit = isotonic_regression(
        add_up(code, target.weights * target.value) / weights, weights=weights
    )
    starts = fit.blocks[:-1]
    return _along(np.add.reduceat(points * weights, starts) / fit.weights, fit.x[starts], target)


def quantile(signal: Floats, target: Target) -> Map:
    """Sends each signal's mid-rank to that quantile of the consensus."""
    points, _, weights = _distinct(signal, target)
    ranks = (weights.cumsum() - weights / 2) / weights.sum()
    some = np.arange(len(points))
    if len(points) > _MOST_POINTS:
        some = np.unique(np.searchsorted(ranks, np.linspace(0, ranks[-1], _MOST_POINTS)))
    heights = np.quantile(target.value, ranks[some], weights=target.weights, method="inverted_cdf")
    if not (levels := target.criterion.levels):
        return {"curve": _curve(points[some], heights)}
    level = np.searchsorted(target.mean(target.shares).cumsum()[:-1], ranks)
    steps = np.flatnonzero(np.diff(level))
    return {
        "scores": [levels[each] for each in (level[0], *level[steps + 1])],
        "cuts": tidy((points[steps] + points[steps + 1]) / 2),
        "curve": _curve(points[some], heights),
    }


def threshold(signal: Floats, target: Target) -> Map:
    """The cut that does best by the ranking metric. Of equals, the one nearest a half."""
    points, code, weights = _distinct(signal, target)
    cuts = np.append(0.5, (points[1:] + points[:-1]) / 2)
    cuts = cuts[np.unique(np.linspace(0, len(cuts) - 1, _MOST_THRESHOLDS).astype(int))]
    cuts = cuts[np.argsort(abs(cuts - 0.5), kind="stable")]
    yes = add_up(code, target.weights * target.value)
    above = points[:, None] > cuts
    table = Table(
        criterion=target.criterion,
        human=np.array([0.0, 0.0, 1.0, 1.0]),
        judge=np.array([0.0, 1.0, 0.0, 1.0]),
        weights=np.array(
            [human @ said for human in (weights - yes, yes) for said in (~above, above)]
        ),
    )
    best = np.nan_to_num(target.merit(table), nan=-np.inf).round(12).argmax()
    return {"scores": target.criterion.levels, "cuts": tidy(cuts[[best]])}


def tidy(numbers: Floats) -> list[float]:
    """As they are saved, so that the map that was measured is the map that is used."""
    return [float(f"{number:.7g}") + 0.0 for number in numbers]


def _distinct(signal: Floats, target: Target) -> tuple[Floats, Ints, Floats]:
    points, code = np.unique(signal, return_inverse=True)
    return points, code, add_up(code, target.weights)


def _curve(points: Floats, heights: Floats) -> list[tuple[float, float]]:
    return list(zip(tidy(points), tidy(heights), strict=True))


def _along(points: Floats, heights: Floats, target: Target) -> Map:
    """The score is the level nearest the curve. A half goes toward the raters' mean."""
    criterion = target.criterion
    if not criterion.levels:
        return {"curve": _curve(points, heights)}
    values = np.array(criterion.values)
    halves = (values[1:] + values[:-1]) / 2
    halves += _NUDGE * np.diff(values) * np.where(halves < target.mean(target.value), -1, 1)
    first, last = np.searchsorted(halves, heights[[0, -1]])
    return {
        "scores": criterion.levels[first : last + 1],
        "cuts": tidy(np.interp(halves[first:last], heights, points)),
        "curve": _curve(points, heights),
    }
