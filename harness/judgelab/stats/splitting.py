"""Puts units on a development or a test side, so that each group of items is shared alike."""

import numpy as np

from judgelab.stats.arrays import Floats, Ints, Mask, positions_by_code


def balanced_sides(unit: Ints, groups: Ints, known: Floats, share: float, seed: int) -> Mask:
    """Whether each item is on the test side.

    `groups` is items by ways of grouping, with a code for each group. `known` is 1 or 0 where an
    item has a side already, and NaN otherwise. The other units come in a random order, and each
    goes where it leaves the groups nearest to `share`: minimisation, as in clinical trials.
    """
    is_test = np.zeros(len(unit), bool)
    surplus = np.zeros(groups.max(initial=0) + 1)
    members = positions_by_code(unit)
    shuffled = [members[each] for each in np.random.default_rng(seed).permutation(len(members))]
    for items in sorted(shuffled, key=lambda items: np.isnan(known[items]).all()):
        codes, counts = np.unique(groups[items], return_counts=True)
        if np.isnan(known[items]).all():
            side = (surplus[codes] + (0.5 - share) * counts) @ counts < 0
        else:
            side = np.nanmax(known[items]) > 0
        is_test[items] = side
        surplus[codes] += (side - share) * counts
    return is_test
