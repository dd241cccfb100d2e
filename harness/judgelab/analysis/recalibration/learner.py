"""Fits recipes on some of a criterion's labelled items, and predicts the others."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from judgelab.analysis.bench import Bench
from judgelab.analysis.merit import merit
from judgelab.analysis.recalibration.held_out import HeldOut
from judgelab.model.rubric import Scale
from judgelab.stats.arrays import Floats, Ints, compact
from judgelab.stats.estimate import computed
from judgelab.stats.map_methods import fit, methods_for
from judgelab.stats.maps import Target
from judgelab.stats.recipe import Recipe, Signal
from judgelab.stats.sample import pair_up
from judgelab.stats.tables import Table
from judgelab.stats.undefined import Undefined

AUTO = "auto"
FOLDS = 5
FEWEST_UNITS = 3  # to fit on one, choose on another, and measure on the third


class Learner:
    def __init__(self, bench: Bench, signals: Mapping[str, Signal]) -> None:
        self.bench, self.signals = bench, signals
        self.methods = methods_for(bench.criterion, len(signals))
        ranking = bench.plan.ranking
        self.metric = bench.plan.default if ranking.needs else ranking
        """What a method is chosen by."""
        answered = np.mean([np.isfinite(each.number[:, 0]) for each in signals.values()], axis=0)
        self.items = np.flatnonzero(bench.humans.labelled & (answered > 0.5))
        self.units = len(compact(bench.design.resampler.unit_of_item[self.items])[0])
        self._human = bench.humans.reference(self.metric.reference)
        consensus, is_binary = bench.humans.consensus, bench.criterion.scale is Scale.BINARY
        self._target = Target(
            criterion=bench.criterion,
            value=consensus.shares[:, 1] if is_binary else consensus.value,
            shares=consensus.shares,
            weights=bench.design.weights,
            merit=self._merits,
        )

    def fit(self, method: str, items: Ints) -> Recipe:
        """`auto` chooses by a cross-validation of its own, within these items."""
        if method == AUTO:
            method = max(self.methods, key=lambda each: self.merit(self.held_out(each, items)))
        signals = {judge: signal.of(items) for judge, signal in self.signals.items()}
        return fit(method, signals, self._target.of(items))

    def held_out(
        self, method: str, items: Ints, thinned: Callable[[Ints], Ints] = lambda items: items
    ) -> HeldOut:
        fold = compact(self.bench.design.resampler.unit_of_item[items])[1] % FOLDS
        folds = [
            (items[fold == each], self.fit(method, thinned(items[fold != each])))
            for each in np.unique(fold)
        ]
        return HeldOut(self.bench, self.signals, folds)

    def value(self, held_out: HeldOut) -> float | None:
        said = held_out.answers_for(self.metric).shares(self.metric.reference)
        sample = pair_up(self.bench.criterion, self._human, said).of(held_out.items)
        return self.bench.value(self.metric, sample)

    def merit(self, held_out: HeldOut) -> float:
        value = self.value(held_out)
        return -np.inf if value is None else merit(self.metric, value)

    def _merits(self, table: Table) -> Floats:
        try:
            return np.array(list(map(partial(merit, self.metric), computed(self.metric, table))))
        except Undefined:
            return np.zeros(table.weights.shape[1])
