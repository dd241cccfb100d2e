"""Seeded tables of known quality, built as a run builds them."""

from enum import Enum

import numpy as np

from judgelab.sdk import NUMERIC_SCALES, Criterion, Floats, Metric, RaterTable, Ratings, Table
from judgelab.stats.metric import T
from judgelab.stats.sample import Sample, Shares, pair_up, rating_patterns
from judgelab.testing.trial import any_values, blurred

_ITEMS, _RATERS, _RESAMPLES = 120, 3, 3


class Kind(Enum):
    PERFECT = "scores that all match"
    NOISY = "noisy scores"
    OPPOSITE = "opposite scores"
    CONSTANT = "scores that never vary"


def judge_table(metric: Metric, criterion: Criterion, kind: Kind) -> Table:
    random = np.random.default_rng(0)
    human = _truth(criterion, kind, random)
    judge = _scores(human, criterion, kind, random)
    probabilities = None
    if kind is Kind.NOISY and metric.reference == "mean" and criterion.scale in NUMERIC_SCALES:
        human = (human + blurred(human, criterion, 0.2, random)) / 2
    if kind is Kind.NOISY and metric.needs == "failures":
        judge[::10] = np.nan
    if metric.needs == "probabilities":
        doubt = random.choice([0.1, 0.3], (_ITEMS, 1)) * (kind is Kind.NOISY)
        certain = judge[:, None] == np.asarray(criterion.values)
        probabilities = (1 - doubt) * certain + doubt / max(len(criterion.levels), 1)
    answers = Shares(np.arange(_ITEMS), judge, np.ones(_ITEMS), probabilities)
    return _resampled(pair_up(criterion, Shares.of_values(human), answers), random)


def rater_table(criterion: Criterion, kind: Kind) -> RaterTable:
    random = np.random.default_rng(0)
    truth = _truth(criterion, kind, random)
    others = [_scores(truth, criterion, kind, random) for _ in range(_RATERS - 1)]
    ratings = ratings_of(np.column_stack([truth, *others]), criterion)
    return _resampled(rating_patterns(ratings), random)


def ratings_of(values: Floats, criterion: Criterion) -> Ratings:
    """From items by raters, with NaN where there is no rating."""
    item, rater = np.nonzero(np.isfinite(values))
    order = np.lexsort((rater, values[item, rater], item))
    return Ratings(criterion, len(values), item[order], values[item, rater][order], rater[order])


def _truth(criterion: Criterion, kind: Kind, random: np.random.Generator) -> Floats:
    if kind is Kind.CONSTANT:
        return np.full(_ITEMS, criterion.bounds[0], np.float64)
    return any_values(criterion, _ITEMS, random)


def _scores(truth: Floats, criterion: Criterion, kind: Kind, random: np.random.Generator) -> Floats:
    low, high = criterion.bounds
    if kind is Kind.NOISY:  # and lenient, or a measure of bias would find nothing
        return np.where(random.random(_ITEMS) < 0.15, high, blurred(truth, criterion, 0.5, random))
    return low + high - truth if kind is Kind.OPPOSITE else truth.copy()


def _resampled(sample: Sample[T], random: np.random.Generator) -> T:
    table = sample.table()
    observed = table.weights[:, 0]
    draws = random.multinomial(_ITEMS, observed / observed.sum(), _RESAMPLES)
    return table.take(np.arange(len(observed)), np.column_stack([observed, *draws]))
