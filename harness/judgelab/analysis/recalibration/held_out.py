"""Each item's prediction, by a recipe that saw neither it nor its cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgelab.analysis.answers import Answers
from judgelab.analysis.bench import Bench
from judgelab.model.rubric import Scale
from judgelab.stats.arrays import Floats, Ints
from judgelab.stats.metric import Metric
from judgelab.stats.recipe import UNCHANGED, Prediction, Recipe, Signal
from judgelab.stats.sample import Shares

_OF_ORDER_ALONE = ("spearman", "kendall")


@dataclass(frozen=True)
class HeldOut:
    bench: Bench
    signals: Mapping[str, Signal]
    folds: Sequence[tuple[Ints, Recipe]]

    def answers_for(self, metric: Metric) -> Answers:
        if all(recipe.method == UNCHANGED for _, recipe in self.folds):
            return self.bench.answers[next(iter(self.signals))]
        return self._as_ranks if metric.name in _OF_ORDER_ALONE else self.answers

    @cached_property
    def answers(self) -> Answers:
        """A labelled item without a verdict has failed, unless no judge was asked about it."""
        value, expected = np.full((2, self.bench.design.size), np.nan)
        for items, recipe in self.folds:
            predicted = self._predicted(recipe, items)
            value[items], expected[items] = predicted.value, predicted.expected
        levels, forecasts = Shares.of_values(value), None
        numbers = Shares.of_values(_numbers(Prediction(value, expected)))
        if self.bench.criterion.scale is Scale.BINARY:
            yes, numbers = Shares.of_values(expected), levels
            stated = np.column_stack([1 - yes.value, yes.value])
            if len(yes.item) == len(levels.item):  # every fold's method gives them
                forecasts = replace(yes, value=value[yes.item], probabilities=stated)
        valid = np.isfinite(value).astype(np.float64)
        lost = (1 - valid) * (sum(self.bench.answers[judge].failed for judge in self.signals) > 0)
        return Answers(
            numbers=numbers,
            levels=levels,
            forecasts=forecasts,
            planned=np.ones(len(valid)),
            valid=valid,
            failed=lost,
            lost=lost,
        )

    @cached_property
    def _as_ranks(self) -> Answers:
        """Each fold's map differs a little, which would break ties that no one map breaks.

        So a prediction stands for its mid-rank among what its own recipe gives every item.
        """
        ranks, (low, high) = np.full(self.bench.design.size, np.nan), self.bench.criterion.bounds
        for items, recipe in self.folds:
            order = np.sort(_numbers(self._predicted(recipe, self.items)))
            own = _numbers(self._predicted(recipe, items))
            place = np.searchsorted(order, own, "left") + np.searchsorted(order, own, "right")
            ranks[items] = low + (high - low) * place / (2 * len(order)) + 0 * own
        return replace(self.answers, numbers=Shares.of_values(ranks))

    @cached_property
    def items(self) -> Ints:
        return np.sort(np.concatenate([items for items, _ in self.folds]))

    def _predicted(self, recipe: Recipe, items: Ints) -> Prediction:
        signals = {judge: self.signals[judge].of(items) for judge in recipe.weights}
        return recipe.apply(signals, self.bench.criterion)


def _numbers(prediction: Prediction) -> Floats:
    return np.where(np.isnan(prediction.expected), prediction.value, prediction.expected)
