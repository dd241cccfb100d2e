"""Turns any metric so that more is better: errors count down, and bias by its size."""

import math

from judgelab.stats.inference import TTest
from judgelab.stats.jackknife import Jackknife, weighted_sum
from judgelab.stats.metric import Metric


def merit(metric: Metric, value: float) -> float:
    return _sign(metric, value) * value


def merit_interval(metric: Metric, low: float, high: float) -> tuple[float, float]:
    worst, best = sorted([merit(metric, low), merit(metric, high)])
    return worst, 0.0 if metric.better == "zero" and low <= 0 <= high else best


def advantage(metric: Metric, one: Jackknife, other: Jackknife) -> TTest:
    """How much better `one` is than `other`, by the paired jackknife."""
    terms = [(_sign(metric, one.value), one), (-_sign(metric, other.value), other)]
    return TTest.of(weighted_sum(terms))


def difference(one: Jackknife, other: Jackknife) -> TTest:
    return TTest.of(weighted_sum([(1, one), (-1, other)]))


def _sign(metric: Metric, value: float) -> float:
    if metric.better == "zero":
        return -math.copysign(1, value)
    return 1 if metric.better == "higher" else -1
