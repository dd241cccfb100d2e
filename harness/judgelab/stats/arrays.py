"""Array types, and the few operations that every statistic needs."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

ROUNDING_NOISE = 1e-12


def ratio(top: Floats, bottom: Floats) -> Floats:
    """`top / bottom`, and NaN where `bottom` is zero but for rounding."""
    return top / np.where(np.abs(bottom) > ROUNDING_NOISE, bottom, np.nan)


def add_up(codes: Ints, values: Floats, size: int = 0) -> Floats:
    """The sum of the values under each code."""
    return np.bincount(codes, values, size).astype(np.float64, copy=False)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges that begin at `starts`, one after another."""
    shifts = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
    positions: Ints = np.arange(len(shifts)) + shifts
    return positions


def distinct_rows(*columns: Floats | Ints) -> tuple[Ints, Ints]:
    """Where each distinct row first stands, in sorted order, and which of them each row is."""
    codes = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        values, within = np.unique(column, return_inverse=True)
        if (int(codes.max(initial=0)) + 1) * len(values) >= np.iinfo(np.intp).max:
            codes = np.unique(codes, return_inverse=True)[1]
        codes = codes * len(values) + within
    _, first, codes = np.unique(codes, return_index=True, return_inverse=True)
    return first, codes


def positions_by_code(codes: Ints) -> list[Ints]:
    """For each distinct code, in rising order, the positions that have it."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
