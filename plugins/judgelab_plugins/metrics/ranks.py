"""Rank correlations of a weighted table. Ranks come from its margins, so ties are exact."""

import numpy as np

from judgelab.sdk import Floats, Ints, Table, ratio
from judgelab_plugins.metrics.numeric import correlate, correlation


def spearman(table: Table) -> Floats:
    (human, human_shares), (judge, judge_shares) = _margins(table)
    human_ranks, judge_ranks = centred_midranks(human_shares), centred_midranks(judge_shares)
    products = np.einsum("cr,cr,cr->r", table.weights, human_ranks[human], judge_ranks[judge])
    return correlate(
        ratio(products, table.total),
        np.einsum("vr,vr,vr->r", human_shares, human_ranks, human_ranks),
        np.einsum("vr,vr,vr->r", judge_shares, judge_ranks, judge_ranks),
    )


def kendall(table: Table) -> Floats:
    """Tau-b."""
    (human, human_shares), (judge, judge_shares) = _margins(table)
    few, many = (human, judge) if len(human_shares) < len(judge_shares) else (judge, human)
    return correlate(
        2 * ratio(_net_concordance(few, many, table.weights), table.total**2),
        1 - (human_shares**2).sum(axis=0),
        1 - (judge_shares**2).sum(axis=0),
    )


def centred_midranks(shares: Floats) -> Floats:
    """For values in rising order with these shares: each one's mid-rank, from -0.5 to 0.5."""
    ranks: Floats = shares.cumsum(axis=0) - shares / 2 - 0.5
    return ranks


def _margins(table: Table) -> list[tuple[Ints, Floats]]:
    """For each side: each cell's position among the distinct values, and their shares."""
    sides = [np.unique(side, return_inverse=True) for side in (table.human, table.judge)]
    return [(codes, table.total_by(codes, len(seen)) / table.total) for seen, codes in sides]


def _net_concordance(x: Ints, y: Ints, weights: Floats) -> Floats:
    """The weight of concordant pairs minus that of discordant ones, in n log n.

    Each pair is counted at the highest bit in which its two x codes differ.
    """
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


METRICS = [
    correlation(name="spearman", summary="Rank correlation.", compute=spearman),
    correlation(name="kendall", summary="Kendall's tau-b.", compute=kendall),
]
