"""How a judge uses the scale: confusion matrices, score distributions and reliability curves."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from judgelab.analysis.bench import Bench, View
from judgelab.model.result import Row
from judgelab.model.rubric import Criterion
from judgelab.stats.arrays import Floats, Ints, add_up
from judgelab.stats.tables import Table

_BANDS = 5  # of a continuous range
_DIGITS = 6


def confusion_rows(bench: Bench, judge: str) -> Iterator[Row]:
    """Only the cells that hold something. `share` is of the items with that consensus."""
    if not (table := _observed(bench, judge, ("category", None))):
        return
    criterion, names = bench.criterion, _score_names(bench.criterion)
    cell = _codes(table.human, criterion) * len(names) + _codes(table.judge, criterion)
    items = add_up(cell, table.weights[:, 0], len(names) ** 2).reshape(len(names), -1)
    for human, score in zip(*np.nonzero(items), strict=True):
        yield {
            "criterion": criterion.name,
            "judge": judge,
            "consensus": names[human],
            "score": names[score],
            "items": _rounded(items[human, score]),
            "share": _rounded(items[human, score] / items[human].sum()),
        }


def distribution_rows(bench: Bench) -> Iterator[Row]:
    """On the labelled items. The judge is None for the raters' consensus."""
    criterion, names = bench.criterion, _score_names(bench.criterion)
    judges = ((judge, answers.levels) for judge, answers in bench.answers.items())
    for judge, shares in [(None, bench.humans.reference("category")), *judges]:
        weights = shares.share * (bench.design.weights * bench.humans.labelled)[shares.item]
        totals = add_up(_codes(shares.value, criterion), weights, len(names))
        for name, total in zip(names, totals, strict=True) if totals.any() else ():
            share = _rounded(total / totals.sum())
            yield {"criterion": criterion.name, "judge": judge, "score": name, "share": share}


def reliability_rows(bench: Bench, judge: str) -> Iterator[Row]:
    """In the bins of `ece`: the probability that the judge stated, and how often it came true."""
    if not (table := _observed(bench, judge, ("category", "probabilities"))):
        return
    bins, confidence, outcome = table.forecasts
    items, stated, seen = (add_up(bins, table.weights[:, 0] * x) for x in (1, confidence, outcome))
    for index in np.flatnonzero(items):
        yield {
            "criterion": bench.criterion.name,
            "judge": judge,
            "confidence": _rounded(stated[index] / items[index]),
            "observed": _rounded(seen[index] / items[index]),
            "items": _rounded(items[index]),
        }


def _observed(bench: Bench, judge: str, view: View) -> Table | None:
    """With design weights scaled so that the cells still add up to the items."""
    if view[1] and bench.answers[judge].forecasts is None:
        return None
    if not len((sample := bench.sample(judge, view)).item):
        return None
    table = bench.design.resampler.weighted(sample).table()
    return table.take(np.arange(len(table.human)), table.weights * sample.share.sum() / table.total)


def _score_names(criterion: Criterion) -> list[str]:
    edges = np.linspace(*criterion.bounds, _BANDS + 1).round(12) + 0.0
    return list(criterion.levels) or [f"{low:.12g} to {high:.12g}" for low, high in pairwise(edges)]


def _codes(values: Floats, criterion: Criterion) -> Ints:
    """Each value's level, or its band, which includes its upper edge."""
    edges = criterion.values or np.linspace(*criterion.bounds, _BANDS + 1).round(12)[1:-1]
    return np.searchsorted(edges, values)


def _rounded(number: float) -> float:
    return round(float(number), _DIGITS)
