"""Each kind of interval with the worlds in which it is tried, and its coverage in one of them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from benchmarks.coverage import cascades, judges, maps, raters, repeats, traces
from benchmarks.coverage.studies import Found, Study, generator
from benchmarks.simulation import CLUSTER_SIZES, World
from judgelab.sdk import Scale

_NOISES = (0.3, 1.0)
_BOTH = (False, True)
_POPULATION_OVER_SAMPLE = 200  # so that the truth is off by 7% of a standard error at most


@dataclass(frozen=True)
class Kind:
    intervals: Callable[[Study], Iterable[Found]]
    worlds: Sequence[World] | Sequence[traces.Traces]


def _half(*scales: Scale, sizes: Sequence[int] = (30, 100, 300)) -> list[World]:
    """Clusters go with the good judge in every other world, and with the poor one in the rest."""
    return [
        World(scale, items, skewed, clustered, _NOISES[(nth + size + skewed + clustered) % 2])
        for (nth, scale), (size, items), skewed, clustered in product(
            enumerate(scales), enumerate(sizes), _BOTH, _BOTH
        )
    ]


_EVERY = [World(*each) for each in product(Scale, CLUSTER_SIZES, _BOTH, _BOTH, _NOISES)]
_ORDERED = (Scale.BINARY, Scale.ORDINAL, Scale.CONTINUOUS)
_USUAL = _half(*_ORDERED, Scale.NOMINAL)

KINDS = {
    "metrics": Kind(judges.metrics, _EVERY),
    "forecasts": Kind(judges.forecasts, _half(Scale.BINARY, Scale.ORDINAL, Scale.NOMINAL)),
    "differences": Kind(judges.differences, _USUAL),
    "edits": Kind(judges.edits, _USUAL),
    "baseline": Kind(judges.baseline_gaps, _USUAL),
    "grids": Kind(judges.grid_effects, _USUAL),
    "flags": Kind(judges.false_flags, [each for each in _EVERY if each.scale is Scale.BINARY]),
    "maps": Kind(maps.map_gains, _half(*_ORDERED, sizes=(100,))),
    "panels": Kind(maps.panels, _half(*_ORDERED, sizes=(100,))),
    "cascades": Kind(cascades.gains, _half(*_ORDERED, sizes=(100, 300))),
    "curves": Kind(cascades.curves, _half(*_ORDERED, sizes=(100, 300))),
    "gaps": Kind(judges.population_gaps, _half(*_ORDERED)),
    "raters": Kind(raters.agreement, [each for each in _EVERY if each.judge_noise == _NOISES[0]]),
    "people": Kind(raters.people, _half(*_ORDERED)),
    "rounds": Kind(raters.rounds, _half(*_ORDERED, sizes=(30, 100))),
    "probes": Kind(repeats.probes, _half(*_ORDERED, Scale.PAIRWISE)),
    "recheck": Kind(repeats.rechecks, _half(*_ORDERED, sizes=(30, 100))),
    "parts": Kind(
        traces.parts, [traces.Traces(*x) for x in product((20, 100), (0.03, 0.2), _NOISES)]
    ),
}


@dataclass(frozen=True)
class Coverage:
    kind: str
    world: World | traces.Traces
    name: str
    trials: int
    """Those that gave an interval."""
    covered: float
    width: float
    """The mean width, over that of a normal interval which knew the estimate's true spread."""

    @property
    def error(self) -> float:
        return (self.covered * (1 - self.covered) / self.trials) ** 0.5


def coverage(
    kind: str, world: World | traces.Traces, trials: int, only: Collection[str] | None = None
) -> list[Coverage]:
    """Another number of trials draws other studies."""
    random, found = generator(world, f"{kind} in {trials} trials"), defaultdict(list)
    for _ in range(trials):
        for each in KINDS[kind].intervals(Study(world, random, world.items, only)):
            if each.low is not None and (only is None or each.name in only):
                truth = _truths(kind, world)[each.name] if each.truth is None else each.truth
                found[each.name].append(np.array([each.value, each.low, each.high]) - truth)
    results = []
    for name, errors in found.items():
        value, low, high = np.array(errors).T
        ideal = 2 * 1.96 * value.std() or np.nan
        covered, width = np.mean((low <= 0) & (high >= 0)), np.mean(high - low) / ideal
        results.append(Coverage(kind, world, name, len(value), float(covered), float(width)))
    return results


@cache
def _truths(kind: str, world: World) -> dict[str, float]:
    """Neither the size of a study nor its clusters change them."""
    largest = max(each.items for each in KINDS[kind].worlds)
    if world != (plain := replace(world, items=largest, clustered=False)):
        return _truths(kind, plain)
    everything = Study(world, generator(world, kind), largest * _POPULATION_OVER_SAMPLE)
    return {each.name: each.value for each in KINDS[kind].intervals(everything)}
