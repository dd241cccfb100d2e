"""A statistic's value and 95% interval: the outer limits of a jackknife and a bootstrap."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgelab.model.errors import Undefined
from judgelab.stats.arrays import ROUNDING_NOISE, Floats, Ints, add_up, compact, effective_size
from judgelab.stats.computing import computed
from judgelab.stats.inference import (
    FEWEST_DEGREES,
    SPARSE_BELOW,
    TAIL,
    Jackknife,
    TTest,
    critical_t,
    difference,
    weighted_sum,
)
from judgelab.stats.kinds import one_of_each
from judgelab.stats.metric import Metric, Statistic, T
from judgelab.stats.resamples import MANY_CELLS, Resamples, run_length
from judgelab.stats.sample import Sample

FEWEST_UNITS_FOR_A_FIRM_INTERVAL = 10

_ONE_UNIT = 1.5
_FEWEST_UNITS_FOR_SLOPES = 200


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A value, or the reason that there is none."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    undefined: str | None = None
    units: int = 0
    """How many independent items or clusters it rests on."""
    jackknife: Jackknife | None = None

    @property
    def rough(self) -> bool:
        return self.low is not None and self.units < FEWEST_UNITS_FOR_A_FIRM_INTERVAL


@dataclass(frozen=True)
class Resampler:
    unit_of_item: Ints
    """Items that are not independent share a unit. The codes must be in a random order."""
    seed: int = 0
    weight_of_item: Floats | None = None
    """For how many items each one stands, in a sample with unequal chances."""
    copies: Floats | None = None
    """By unit code: how many like items each stands for. See `condensed`."""

    @property
    def is_weighted(self) -> bool:
        return self.weight_of_item is not None

    def weights(self, items: Ints) -> Floats:
        return np.ones(len(items)) if self.weight_of_item is None else self.weight_of_item[items]

    def condensed(self, items: Ints, kinds: Iterable[Ints]) -> tuple["Resampler", Ints]:
        """A resampler, and some of the items, on which `estimate` gives what it would on all.

        `kinds` must tell apart any two items that a sample would.
        """
        if self.is_weighted or self._has_clusters or not (found := one_of_each(items, kinds)):
            return self, items
        copies = np.zeros(len(self.unit_of_item))
        copies[self.unit_of_item[found[0]]] = found[1]
        return replace(self, copies=copies), found[0]

    def copies_of(self, items: Ints) -> Floats:
        return np.ones(len(items)) if self.copies is None else self.copies[self.unit_of_item[items]]

    @cached_property
    def _has_clusters(self) -> bool:
        return not np.array_equal(np.sort(self.unit_of_item), np.arange(len(self.unit_of_item)))

    def weighted(self, sample: Sample[T]) -> Sample[T]:
        """Scaled to the effective size, which the prior and small-sample terms take for n."""
        if self.copies is not None:
            return replace(sample, share=sample.share * self.copies_of(sample.item))
        if self.weight_of_item is None or not len(sample.item):
            return sample
        weights = self.weights(sample.items)
        scale = effective_size(weights) / weights.sum()
        return replace(sample, share=sample.share * self.weights(sample.item) * scale)

    def run_length(self, items: Ints) -> float:
        """For how many of these items one unseen change should count."""
        sizes = np.bincount(self.unit_of_item[items])
        return run_length(float(sizes @ sizes) / len(items))

    def mean(self, items: Ints, values: Floats) -> Jackknife | None:
        """Of one value for each item. None with fewer than two units."""
        weights = self.weights(items)
        units, unit = compact(self.unit_of_item[items])
        if len(units) < 2:
            return None
        mean = float(np.average(values, weights=weights))
        pull = add_up(unit, weights * (values - mean))
        return Jackknife(_tidy(mean), units, -pull / (weights.sum() - add_up(unit, weights)))

    def estimate(
        self, sample: Sample[T], statistics: Sequence[Statistic[T]], *, for_test: bool = False
    ) -> dict[str, Estimate]:
        """With `for_test`, only the jackknife is wanted, so a full table skips the bootstrap."""
        if not len(sample.item):
            return {each.name: Estimate(undefined="there are no items") for each in statistics}
        sample = self.weighted(sample)
        found = dict(self._from_slopes(sample, statistics))
        if rest := [each for each in statistics if each.name not in found]:
            found |= self._from_resamples(sample, rest, for_test)
        return {
            each.name: _with_noise(_never_certain(found[each.name], each), each, sample)
            for each in statistics
        }

    def _from_slopes(
        self, sample: Sample[T], statistics: Sequence[Statistic[T]]
    ) -> Iterator[tuple[str, Estimate]]:
        """The infinitesimal jackknife, where a table is large and no few units carry the value."""
        if len(sample.cells.weights) <= MANY_CELLS or not any(s.influence for s in statistics):
            return
        cells, cell = compact(sample.cell)
        units, unit = compact(self.unit_of_item[sample.item])
        if len(cells) <= MANY_CELLS or len(units) < _FEWEST_UNITS_FOR_SLOPES:
            return
        share = sample.share / self.copies_of(sample.item)
        table = sample.cells.take(cells, add_up(cell, sample.share)[:, None])
        others = table.total[0] - add_up(unit, share)
        for each in statistics:
            if not each.influence or (value := _value(each, table)) is None:
                continue
            with np.errstate(all="ignore"):
                slopes = each.influence(table)
            pull = add_up(unit, share * (slopes - table.mean(slopes))[cell])
            jackknife = Jackknife(value, units, -pull / others, copies=self.copies)
            if not _is_sparse(jackknife):
                yield each.name, _around(jackknife, each, jackknife.size)

    def _from_resamples(
        self, sample: Sample[T], statistics: Sequence[Statistic[T]], for_test: bool
    ) -> dict[str, Estimate]:
        resamples = Resamples(sample, self.unit_of_item, self.copies)
        table = resamples.jackknife()
        estimates = {each.name: _by_jackknife(each, table, resamples) for each in statistics}
        # Where a few items carry most of the weight, they may all be alike by luck.
        always = self.is_weighted or not resamples.has_clusters
        always = always and resamples.has_few_cells and not for_test
        to_widen = [
            each
            for each in statistics
            if (jackknife := estimates[each.name].jackknife) and (always or _is_sparse(jackknife))
        ]
        if to_widen and not resamples.folds and (resamples.has_few_cells or not for_test):
            table = resamples.bootstrap(self.seed)
            for each in to_widen:
                draws = computed(each, table)[1:]
                estimates[each.name] = _widened(estimates[each.name], draws, table.lopsided)
        return estimates


def estimate_of_means(
    size: Callable[..., Floats],
    terms: Floats,
    items: Ints,
    resampler: Resampler,
    *,
    bounds: tuple[float, float],
    tail: float = TAIL,
    step: float = 0.0,
) -> Estimate:
    """Of `size`, a function of the terms' means, by the jackknife. `terms` is terms by items.

    `step` is how far an unseen item's first term may lie from the others'.
    """
    if not len(items):
        return Estimate(undefined="no item has what it takes")
    weights = resampler.weights(items)
    units, unit = compact(resampler.unit_of_item[items])
    sums = np.array([add_up(unit, weights * term) for term in (np.ones(len(items)), *terms)])
    total = sums.sum(axis=1, keepdims=True)
    with_a_step = total.copy()
    with_a_step[1] += step * weights.mean() * resampler.run_length(items)
    resamples = np.hstack([total, total - sums, with_a_step])
    with np.errstate(all="ignore"):
        values = np.asarray(size(*(resamples[1:] / resamples[0])), np.float64)
    if not np.isfinite(values[0]):
        return Estimate(undefined="these items do not vary in the way that it takes")
    value = _tidy(values[0])
    if not np.isfinite(values).all():  # it all rests on one unit
        return Estimate(value=value, units=len(units))
    jackknife = Jackknife(value, units, values[1:-1] - values[0])
    jackknife = jackknife.with_unseen(abs(values[-1] - values[0]))
    critical = critical_t(jackknife.degrees, tail)
    # Few changes that all go one way are a rare count, whose truth may lie far out on that side.
    lean = jackknife.lean(critical)
    far = lean + math.copysign(math.hypot(lean, critical * math.sqrt(jackknife.variance)), lean)
    reach = critical * jackknife.error
    low, high = value + min(-reach, far), value + max(reach, far)
    if np.isfinite(bounds).all():
        least = _with_unseen(value, bounds, min(effective_size(weights), len(units)), tail)
        low, high = min(low, least[0]), max(high, least[1])
    return Estimate(
        value=value, low=max(low, bounds[0]), high=min(high, bounds[1]), units=len(units)
    )


def _with_unseen(
    value: float, bounds: tuple[float, float], units: float, tail: float = TAIL
) -> tuple[float, float]:
    """Units that are all alike prove no certainty: a share of others may have gone unseen."""
    unseen = 1 - tail ** (1 / units)
    return value - unseen * (value - bounds[0]), value + unseen * (bounds[1] - value)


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


def point_value(statistic: Statistic[T], sample: Sample[T]) -> float | None:
    """The value alone, where no interval is needed."""
    return _value(statistic, sample.table()) if len(sample.item) else None


def _value(statistic: Statistic[T], table: T) -> float | None:
    try:
        value = computed(statistic, table)[0]
    except Undefined:
        return None
    return _tidy(value) if math.isfinite(value) else None


def _by_jackknife(statistic: Statistic[T], table: T, resamples: Resamples[T]) -> Estimate:
    try:
        values = computed(statistic, table)
    except Undefined as reason:
        return Estimate(undefined=str(reason))
    if math.isnan(values[0]):
        return Estimate(undefined=statistic.undefined)
    value = _tidy(values[0])
    if resamples.unit_count < 2:
        return Estimate(value=value, units=resamples.unit_count)
    # Where one unit is all that keeps the statistic defined, the whole value rests on it.
    deviations = (np.where(np.isnan(values[1:]), 0, values[1:]) - values[0])[resamples.kind_of_unit]
    jackknife = Jackknife(
        value, resamples.units, deviations, resamples.folds, copies=resamples.copies
    )
    return _around(jackknife, statistic, resamples.unit_count)


def _around(jackknife: Jackknife, statistic: Statistic[T], units: int) -> Estimate:
    value, reach = jackknife.value, critical_t(jackknife.degrees) * jackknife.error
    low, high = _interval(value, reach, statistic.bounds)
    return Estimate(value=value, low=low, high=high, units=units, jackknife=jackknife)


def _interval(value: float, reach: float, bounds: tuple[float, float]) -> tuple[float, float]:
    """Symmetric on Fisher's z scale between two bounds, and on the log scale above one."""
    floor, ceiling = min(bounds[0], value), max(bounds[1], value)
    if not floor < value < ceiling or math.isinf(floor):
        return max(value - reach, floor), min(value + reach, ceiling)
    if math.isinf(ceiling):
        factor = math.exp(min(reach / (value - floor), 20))
        return floor + (value - floor) / factor, floor + (value - floor) * factor
    middle, half = (floor + ceiling) / 2, (ceiling - floor) / 2
    r = (value - middle) / half
    z, z_reach = math.atanh(r), reach / half / (1 - r * r)
    low, high = (middle + half * math.tanh(z + side * z_reach) for side in (-1, 1))
    return min(low, value), max(high, value)


def _is_sparse(jackknife: Jackknife) -> bool:
    return jackknife.influential_units < SPARSE_BELOW


def _widened(estimate: Estimate, draws: Floats, lopsided: bool) -> Estimate:
    jackknife, low, high = estimate.jackknife, estimate.low, estimate.high
    draws = np.sort(draws[np.isfinite(draws)])
    if jackknife is None or low is None or high is None or not len(draws):
        return estimate
    cut = int(TAIL * len(draws))
    drawn_low, drawn_high = float(draws[cut]), float(draws[-1 - cut])
    reach = max(drawn_high - jackknife.value, jackknife.value - drawn_low)
    if not jackknife.variance:  # or two judges without a miss would be certain to be equal
        jackknife = replace(jackknife, unseen_step=reach / critical_t(FEWEST_DEGREES) / 2**0.5)
    if _is_sparse(jackknife) and lopsided:
        # A judge that caught none of three rare items has a kappa that no deletion moves. Taken
        # at its word, that names a false winner in four of ten studies with 95/5 labels.
        # What rests on a single unit would cancel in a difference, so it is no credit.
        known = jackknife.variance if jackknife.influential_units > _ONE_UNIT else 0.0
        hidden = (reach / critical_t(math.inf)) ** 2 - known
        jackknife = replace(jackknife, hidden_variance=max(hidden, 0.0))
    return replace(
        estimate, low=min(low, drawn_low), high=max(high, drawn_high), jackknife=jackknife
    )


def _never_certain(estimate: Estimate, statistic: Statistic[T]) -> Estimate:
    """A few continuous scores are easily in the same order, which no resample changes."""
    value, low, high = estimate.value, estimate.low, estimate.high
    if not estimate.rough or value is None or low is None or high is None:
        return estimate
    if high - low > ROUNDING_NOISE or not np.isfinite(statistic.bounds).all():
        return estimate
    low, high = _with_unseen(value, statistic.bounds, estimate.units)
    return replace(estimate, low=low, high=high)


def _with_noise(estimate: Estimate, statistic: Statistic[T], sample: Sample[T]) -> Estimate:
    jackknife, low, high = estimate.jackknife, estimate.low, estimate.high
    if not statistic.noise_floor or jackknife is None or low is None or high is None:
        return estimate
    noise, (floor, ceiling) = statistic.noise_floor(sample.table()), statistic.bounds
    # Chance treats two judges differently, so the gap between them is no surer than this.
    hidden = max(jackknife.hidden_variance, (noise / critical_t(math.inf)) ** 2)
    return replace(
        estimate,
        low=min(low, max(low - noise, floor)),
        high=max(high, min(high - noise, ceiling)),
        jackknife=replace(jackknife, hidden_variance=hidden),
    )


def _tidy(value: float) -> float:
    """Without rounding noise, so that equal judges tie and a perfect score is exactly 1."""
    return round(float(value), -round(math.log10(ROUNDING_NOISE))) + 0.0
