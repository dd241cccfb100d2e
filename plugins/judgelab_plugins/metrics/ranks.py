"""Rank correlations of a weighted table. Ranks come from its margins, so ties are exact."""

import numpy as np

from judgelab.sdk import Floats, Ints, Table, ratio
from judgelab_plugins.metrics.numeric import correlate, correlation

_FEW = 150  # up to here, one matrix product beats any cleverer way
_ROWS_IN_CACHE = 512


def spearman(table: Table) -> Floats:
    (human, human_shares), (judge, judge_shares) = table.margins
    human_ranks, judge_ranks = centred_midranks(human_shares), centred_midranks(judge_shares)
    products = np.einsum("cr,cr,cr->r", table.weights, human_ranks[human], judge_ranks[judge])
    return correlate(
        ratio(products, table.total),
        np.einsum("vr,vr,vr->r", human_shares, human_ranks, human_ranks),
        np.einsum("vr,vr,vr->r", judge_shares, judge_ranks, judge_ranks),
    )


def kendall(table: Table) -> Floats:
    """Tau-b."""
    (human, human_shares), (judge, judge_shares) = table.margins
    few, many = (human, judge) if len(human_shares) < len(judge_shares) else (judge, human)
    return correlate(
        2 * ratio(_net_concordance(few, many, table.weights), table.total**2),
        1 - (human_shares**2).sum(axis=0),
        1 - (judge_shares**2).sum(axis=0),
    )


def centred_midranks(shares: Floats) -> Floats:
    """For values in rising order with these shares: each one's mid-rank, from -0.5 to 0.5."""
    if len(shares) <= _FEW:
        return _signs(np.arange(len(shares))) / 2 @ shares
    ranks, below = np.empty_like(shares), np.full(shares.shape[1], -0.5)
    for start in range(0, len(shares), _ROWS_IN_CACHE):
        block = shares[start : start + _ROWS_IN_CACHE]
        running = block.cumsum(axis=0) + below
        ranks[start : start + _ROWS_IN_CACHE], below = running - block / 2, running[-1]
    return ranks


def _net_concordance(x: Ints, y: Ints, weights: Floats) -> Floats:
    """The weight of concordant pairs minus that of discordant ones, in n log n.

    Each pair is counted at the highest bit in which its two x codes differ.
    """
    if len(x) <= _FEW:
        return np.asarray(np.einsum("cr,cr->r", _signs(x) * _signs(y) / 2 @ weights, weights))
    net = np.zeros(weights.shape[1])
    height = int(y.max()) + 1
    for bit in range(int(x.max()).bit_length()):
        block_start = (x >> (bit + 1)) * height
        position = block_start + y
        upper = (x >> bit) & 1 == 1
        lower = np.flatnonzero(~upper)[np.argsort(position[~upper], kind="stable")]
        running = np.zeros((len(lower) + 1, weights.shape[1]))
        np.cumsum(weights[lower], axis=0, out=running[1:])
        start, below, through, end = (
            running[np.searchsorted(position[lower], edge[upper])]
            for edge in (block_start, position, position + 1, block_start + height)
        )
        net += np.einsum("cr,cr->r", weights[upper], (below - start) - (end - through))
    return net


def _signs(codes: Ints) -> Floats:
    signs: Floats = np.sign(codes[:, None] - codes, dtype=np.float64)
    return signs


METRICS = [
    correlation(name="spearman", summary="Rank correlation.", compute=spearman),
    correlation(name="kendall", summary="Kendall's tau-b.", compute=kendall),
]
