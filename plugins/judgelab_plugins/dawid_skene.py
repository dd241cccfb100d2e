"""Dawid and Skene (1979): a consensus that learns how far to trust each rater on each level."""

import numpy as np

from judgelab.sdk import Floats, Ints, Ratings, Undefined

_MOST_ROUNDS = 100
_SETTLED = 1e-6
_NEVER_QUITE_ZERO = 1e-10


def posteriors(ratings: Ratings) -> Floats:
    """Items by levels, by expectation-maximisation from the shares of the votes."""
    if ratings.rater is None:
        raise Undefined("it needs to know who gave each rating")
    rated = ratings.per_item > 0
    beliefs = ratings.counts / np.maximum(ratings.per_item, 1)[:, None]
    for _ in range(_MOST_ROUNDS if rated.any() else 0):
        priors = np.log(beliefs[rated].mean(axis=0).clip(_NEVER_QUITE_ZERO))
        scores = priors + _summed(
            ratings.item, np.log(_likelihoods(ratings, beliefs)), ratings.items
        )
        odds = np.exp(scores - scores.max(axis=1, keepdims=True)) * rated[:, None]
        before, beliefs = beliefs, odds / np.maximum(odds.sum(axis=1, keepdims=True), 1)
        if np.abs(beliefs - before).max() < _SETTLED:
            break
    return beliefs


def _likelihoods(ratings: Ratings, beliefs: Floats) -> Floats:
    """For each rating and true level: how often its rater gives that rating to such an item."""
    assert ratings.rater is not None
    levels, raters = beliefs.shape[1], int(ratings.rater.max()) + 1
    answer = ratings.rater * levels + ratings.level
    given = np.bincount(answer, minlength=raters * levels) > 0
    counts = _summed(answer, beliefs[ratings.item], raters * levels).clip(_NEVER_QUITE_ZERO)
    totals = (counts * given[:, None]).reshape(raters, levels, levels).sum(axis=1)
    likelihoods: Floats = counts[answer] / totals[ratings.rater]
    return likelihoods


def _summed(codes: Ints, rows: Floats, size: int) -> Floats:
    return np.stack([np.bincount(codes, column, size) for column in rows.T], axis=1, dtype=float)
