"""On a short scale, very many items come in few kinds. One of each kind can stand for the rest."""

from collections.abc import Iterable, Sequence

import numpy as np

from judgelab.stats.arrays import Floats, Ints, add_up, compact, dense_ranks, distinct_rows

_MOST_KINDS = 4_000
_FEWEST_ITEMS = 5_000  # with fewer, finding the kinds takes longer than it saves

Rows = tuple[Ints, Sequence[Floats | Ints]]
"""Each row's item, and the other columns."""


def kinds_of(size: int, *tables: Rows) -> Ints:
    """A code that items share if they have the same rows in each table."""
    random, sums = np.random.default_rng(0), np.zeros(size)
    for item, columns in tables:
        distinct, row = distinct_rows(*columns)
        sums += add_up(item, random.random(len(distinct))[row], size)
    return dense_ranks(sums)


def one_of_each(items: Ints, kinds: Iterable[Ints]) -> tuple[Ints, Ints] | None:
    """An example of the items that are alike in all these ways, and how many each stands for.

    None where that would save little. The items must be sorted.
    """
    if len(items) < _FEWEST_ITEMS:
        return None
    joint, room = np.zeros(len(items), np.intp), 1
    for kind in kinds:
        joint += (kind if len(kind) == len(items) else kind[items]) * room
        if (room := room * (int(kind.max()) + 1)) > _MOST_KINDS:
            distinct, joint = compact(joint)
            if (room := len(distinct)) > _MOST_KINDS:
                return None
    example, copies = np.empty(room, np.intp), np.bincount(joint, minlength=room)
    example[joint] = items
    present = np.flatnonzero(copies)
    order = present[np.argsort(example[present])]
    return example[order], copies[order]
