"""Adapts a plain `f(judge, human) -> float` to weighted tables."""

import inspect
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from judgelab.stats.arrays import Floats
from judgelab.stats.tables import Table
from judgelab.stats.undefined import Undefined

_MOST_COPIES = 60
_FEWEST_ROWS_FOR_ROUNDING = 2_000


def weighted_form(function: Callable[..., float]) -> Callable[[Table], Floats]:
    """Passes the weights if the function takes `sample_weight`; otherwise repeats rows."""
    takes_weights = "sample_weight" in inspect.signature(function).parameters

    def compute(table: Table) -> Floats:
        with warnings.catch_warnings(action="ignore"):  # odd resamples make libraries warn
            return (_passing_weights if takes_weights else _repeating_rows)(function, table)

    return compute


def _passing_weights(function: Callable[..., float], table: Table) -> Floats:
    def apply(weights: Floats) -> float:
        used = weights > 0
        return function(table.judge[used], table.human[used], sample_weight=weights[used])

    return _each_resample(apply, table.weights)


def _repeating_rows(function: Callable[..., float], table: Table) -> Floats:
    def apply(copies: int, weights: Floats) -> float:
        exact = weights * copies
        if not np.allclose(exact, exact.round()):
            # Bootstrap weights are arbitrary fractions: many rows make the rounding harmless.
            exact = exact * max(1, _FEWEST_ROWS_FOR_ROUNDING / exact.sum())
        rows = exact.round().astype(np.intp)
        return function(table.judge.repeat(rows), table.human.repeat(rows))

    observed = table.weights[:, 0]
    copies = _copies_that_make_whole(observed)
    if not np.isclose(apply(copies, observed), apply(2 * copies, observed), equal_nan=True):
        raise Undefined("it depends on the number of rows; give the function a sample_weight")
    return _each_resample(partial(apply, copies), table.weights)


def _copies_that_make_whole(weights: Floats) -> int:
    for copies in range(1, _MOST_COPIES + 1):
        if np.allclose(weights * copies, (weights * copies).round(), rtol=0, atol=1e-6):
            return copies
    raise Undefined("it cannot share these ties; give the function a sample_weight")


def _each_resample(apply: Callable[[Floats], float], weights: Floats) -> Floats:
    values = np.full(weights.shape[1], np.nan)
    values[0] = apply(weights[:, 0])
    for resample in range(1, len(values)):
        try:
            values[resample] = apply(weights[:, resample])
        except (ArithmeticError, ValueError):
            continue  # a degenerate resample has no value
    return values
