"""Turns any metric so that more is better: errors count down, and bias by its size."""

from dataclasses import replace

from judgelab.stats.inference import TTest
from judgelab.stats.jackknife import Jackknife, weighted_sum
from judgelab.stats.metric import Metric


def merit(metric: Metric, value: float) -> float:
    return {"higher": value, "lower": -value, "zero": -abs(value)}[metric.better]


def merit_interval(metric: Metric, low: float, high: float) -> tuple[float, float]:
    worst, best = sorted([merit(metric, low), merit(metric, high)])
    return worst, 0.0 if metric.better == "zero" and low <= 0 <= high else best


def advantage(metric: Metric, one: Jackknife, other: Jackknife) -> TTest:
    """How much better `one` is than `other`, by the paired jackknife."""
    if metric.better != "zero":
        return difference(one, other) if metric.better == "higher" else difference(other, one)
    # One is nearer zero just when their difference and their sum have opposite signs, so both
    # signs must be sure. Taking each bias's own sign as given would name false winners.
    tests = difference(one, other), TTest.of(weighted_sum([(1, one), (1, other)]))
    lead, weaker = abs(other.value) - abs(one.value), max(tests, key=lambda test: test.p)
    error = weaker.error * abs(lead / weaker.value) if weaker.value else weaker.error
    return replace(weaker, value=lead, error=error)


def difference(one: Jackknife, other: Jackknife) -> TTest:
    return TTest.of(weighted_sum([(1, one), (-1, other)]))
