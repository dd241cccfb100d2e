"""Array types, and the few operations that every statistic needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

ROUNDING_NOISE = 1e-12

_LARGEST_DENSE_MATRIX = 15_000
_FEW_TO_SEARCH = 2_000


def ratio(top: Floats, bottom: Floats) -> Floats:
    """`top / bottom`, and NaN where `bottom` is zero but for rounding."""
    return top / np.where(np.abs(bottom) > ROUNDING_NOISE, bottom, np.nan)


def add_up(codes: Ints, values: Floats, size: int = 0) -> Floats:
    """The sum of the values under each code."""
    return np.bincount(codes, values, size).astype(np.float64, copy=False)


def cross_totals(
    rows: Ints, columns: Ints, shape: tuple[int, int], values: Floats | None = None
) -> Any:
    """A matrix of the values' sums, or else of counts. A large one is a SciPy sparse array."""
    values = np.ones(len(rows)) if values is None else values
    if (size := shape[0] * shape[1]) <= max(_LARGEST_DENSE_MATRIX, 8 * len(rows)):
        return add_up(rows * shape[1] + columns, values, size).reshape(shape)
    from scipy.sparse import csr_array  # slow to import

    return csr_array((values, (rows, columns)), shape=shape)


def effective_size(weights: Floats) -> float:
    """Kish's: how many equally weighted items would tell as much."""
    return float(weights.sum() ** 2 / (weights @ weights))


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges that begin at `starts`, one after another."""
    if lengths.max(initial=0) <= 1:
        return starts if lengths.all() else starts[lengths > 0]
    shifts = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
    positions: Ints = np.arange(len(shifts)) + shifts
    return positions


def compact(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct codes, and each code's position among them."""
    if not len(codes) or (highest := codes.max()) > 8 * len(codes):
        return np.unique(codes, return_inverse=True)
    present = np.zeros(highest + 1, np.bool_)
    present[codes] = True
    distinct = np.flatnonzero(present)
    if len(distinct) == len(present):
        return distinct, codes
    position = np.empty(len(present), np.intp)
    position[distinct] = np.arange(len(distinct))
    return distinct, position[codes]


def dense_ranks(values: Floats | Ints) -> Ints:
    """Each value's position among the distinct ones. Sorting alone is far quicker than argsort."""
    if len(values) > _FEW_TO_SEARCH and 0 <= values.min() <= values.max() < len(values):
        whole = values.astype(np.intp)
        if (whole == values).all():  # as most scores are, which need no sorting
            return compact(whole)[1]
    ordered = np.sort(values)
    distinct = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
    if len(values) <= _FEW_TO_SEARCH or not 0 < (span := distinct[-1] - distinct[0]) < np.inf:
        return np.searchsorted(distinct, values)
    # Searching is slow too. Most values have a narrow bin to themselves, which gives their rank.
    bins = max(4 * len(distinct), _FEW_TO_SEARCH)
    own, each = (((x - distinct[0]) / span * bins).astype(np.intp) for x in (distinct, values))
    rank_in_bin = np.empty(bins + 1, np.intp)
    rank_in_bin[own] = np.arange(len(distinct))
    ranks: Ints = rank_in_bin[each]
    crowded = np.flatnonzero(distinct[ranks] != values)
    ranks[crowded] = np.searchsorted(distinct, values[crowded])
    return ranks


def distinct_rows(*columns: Floats | Ints) -> tuple[Ints, Ints]:
    """A position of each distinct row, in sorted order, and which of them each row is."""
    codes = dense_ranks(columns[0])
    for ranks in map(dense_ranks, columns[1:]):
        codes = compact(codes * (ranks.max(initial=0) + 1) + ranks)[1]
    example = np.empty(codes.max(initial=-1) + 1, np.intp)
    example[codes] = np.arange(len(codes))
    return example, codes


def positions_by_code(codes: Ints) -> list[Ints]:
    """For each distinct code, in rising order, the positions that have it."""
    is_small = np.abs(codes).max(initial=0) < 2**15  # numpy sorts those by radix, in one pass
    order = np.argsort(codes.astype(np.int16) if is_small else codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
