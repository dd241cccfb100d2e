"""The labels that a question needs, scaled from the spread that a pilot showed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from judgelab.analysis.bench import Bench
from judgelab.analysis.merit import advantage, merit
from judgelab.model.result import Row
from judgelab.stats import sample_size
from judgelab.stats.metric import Metric

_SAY_WHAT_YOU_EXPECT = "give what you expect with --expect"


@dataclass(frozen=True, kw_only=True)
class Aim:
    """One of `margin`, `threshold` and `pair` is set."""

    margin: float | None = None
    threshold: float | None = None
    pair: tuple[str, str] | None = None
    expect: float | None = None
    """The true value, or the true gap, to plan for. By default the pilot's."""
    population: int | None = None


def pilot_rows(bench: Bench, metric: Metric, aim: Aim) -> Iterator[Row]:
    whole, row = bench.design.whole, {"criterion": bench.criterion.name, "metric": metric.name}
    if aim.pair:
        paired = bench.paired(aim.pair, [metric], whole)[metric.name]
        one, other = (each.jackknife for each in paired.estimates)
        lead = advantage(metric, one, other) if one and other else None
        pilot = _Pilot(paired.items, lead.value, lead.error) if lead else None
        yield {**row, "judge": " against ".join(aim.pair), **_needed(pilot, metric, aim, bench)}
        return
    for judge in bench.answers:
        found = bench.estimate(judge, [metric], whole)[metric.name].jackknife
        pilot = _Pilot(len(bench.judged(judge, whole)), found.value, found.error) if found else None
        yield {**row, "judge": judge, **_needed(pilot, metric, aim, bench)}


@dataclass(frozen=True)
class _Pilot:
    items: int
    value: float
    error: float


def _needed(pilot: _Pilot | None, metric: Metric, aim: Aim, bench: Bench) -> Row:
    row = {
        "pilot_items": pilot and pilot.items,
        "pilot_value": pilot and pilot.value,
        "items": None,
    }
    if pilot is None or not pilot.error or pilot.items < bench.settings.min_items:
        return {**row, "undefined": "the pilot is too small or too uniform to show the spread"}
    expected, (low, high) = pilot.value if aim.expect is None else aim.expect, metric.bounds
    if aim.margin is not None:
        items = sample_size.for_margin(pilot.items, pilot.error, aim.margin, aim.population)
    elif aim.threshold is None:
        if not expected:
            return {**row, "undefined": f"no gap is expected; {_SAY_WHAT_YOU_EXPECT}"}
        items = sample_size.for_gap(pilot.items, pilot.error, abs(expected))
    elif not low <= min(aim.threshold, expected) <= max(aim.threshold, expected) <= high:
        return {**row, "undefined": f"{metric.name} runs from {low:g} to {high:g}"}
    elif merit(metric, expected) <= merit(metric, aim.threshold):
        return {**row, "undefined": f"it is not expected to pass; {_SAY_WHAT_YOU_EXPECT}"}
    else:
        items = _to_pass(pilot, metric, expected, aim.threshold)
    items = max(items, bench.settings.min_items)
    return {**row, "items": min(items, aim.population or items), "undefined": None}


def _to_pass(pilot: _Pilot, metric: Metric, expected: float, threshold: float) -> int:
    """Between two bounds, on Fisher's z scale as intervals are: spread shrinks toward a bound."""
    low, high = metric.bounds
    values = (pilot.value, expected, threshold)
    if math.isinf(high - low) or not all(low < each < high for each in values):
        gap = merit(metric, expected) - merit(metric, threshold)
        return sample_size.for_gap(pilot.items, pilot.error, gap)
    half = (high - low) / 2
    seen, hoped, least = ((each - low) / half - 1 for each in values)
    gap = abs(math.atanh(hoped) - math.atanh(least))
    return sample_size.for_gap(pilot.items, pilot.error / half / (1 - seen**2), gap)
