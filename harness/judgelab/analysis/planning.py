"""The labels that a question needs, scaled from the spread that a pilot showed."""

from collections.abc import Iterator
from dataclasses import dataclass

from judgelab.analysis.bench import Bench
from judgelab.analysis.merit import advantage, merit
from judgelab.model.result import Row
from judgelab.stats import sample_size
from judgelab.stats.metric import Metric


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
    if aim.margin is not None:
        items = sample_size.for_margin(pilot.items, pilot.error, aim.margin, aim.population)
    else:
        expected = pilot.value if aim.expect is None else aim.expect
        gap = (
            abs(expected)
            if aim.threshold is None
            else merit(metric, expected) - merit(metric, aim.threshold)
        )
        if gap <= 0:
            reason = "no gap is expected" if aim.pair else "it is not expected to pass"
            return {**row, "undefined": f"{reason}; give what you expect with --expect"}
        items = sample_size.for_gap(pilot.items, pilot.error, gap)
    return {**row, "items": max(items, bench.settings.min_items), "undefined": None}
