"""How often raters pick the same level, raw and corrected for chance."""

from functools import partial
from itertools import combinations

import numpy as np

from judgelab.sdk import DISCRETE_SCALES, Floats, RaterMetric, RaterTable, Undefined, ratio

_FEWEST_ITEMS_FOR_A_PAIR = 5
_PAIRS_AT_ONCE = 200


def percent_agreement(table: RaterTable) -> Floats:
    agreeing = (table.counts * (table.counts - 1)).sum(axis=1)
    return table.mean(agreeing / (table.sizes * (table.sizes - 1)))


def fleiss_kappa(table: RaterTable) -> Floats:
    """Fleiss (1971). Each item counts once, so the number of ratings may vary."""
    chance = table.chance_agreement
    return ratio(percent_agreement(table) - chance, 1 - chance)


def gwet_ac1(table: RaterTable) -> Floats:
    """Gwet (2008). Unlike kappa, it does not collapse when one level is nearly universal."""
    chance = (1 - table.chance_agreement) / (len(table.criterion.levels) - 1)
    return ratio(percent_agreement(table) - chance, 1 - chance)


def cohen_kappa(table: RaterTable) -> Floats:
    """The mean over pairs of raters, each pair on the items that both rated (Light, 1971)."""
    if table.raters is None:
        raise Undefined("the raters are anonymous")
    one, other = np.array(list(combinations(range(table.values.shape[1]), 2))).T
    cell, slot = np.nonzero(table.raters[:, other] >= 0)
    names = (
        table.raters[cell, one[slot]] * (table.raters.max() + 1) + table.raters[cell, other[slot]]
    )
    pair = np.unique(names, return_inverse=True)[1]
    shared = np.bincount(pair, table.weights[cell, 0])
    # A kappa from two or three items is near 0 whatever the truth, and would drag the mean down.
    pairs = np.flatnonzero(shared >= min(_FEWEST_ITEMS_FOR_A_PAIR, table.total[0]))
    if not len(pairs):
        raise Undefined(f"no two raters share {_FEWEST_ITEMS_FOR_A_PAIR} items")
    level = np.searchsorted(table.criterion.values, table.values)
    levels = len(table.criterion.levels)
    outcome = level[cell, one[slot]] * levels + level[cell, other[slot]]
    sums, counts = np.zeros((2, len(table.total)))
    for some in np.array_split(pairs, len(pairs) // _PAIRS_AT_ONCE + 1):
        wanted = np.isin(pair, some)
        codes = np.searchsorted(some, pair[wanted]) * levels**2 + outcome[wanted]
        confusions = table.total_by(codes, len(some) * levels**2, cell[wanted])
        kappas = _kappas(confusions.reshape(len(some), levels, levels, -1))
        kappas = kappas[np.isfinite(kappas[:, 0])]
        sums += np.nansum(kappas, axis=0)
        counts += np.isfinite(kappas).sum(axis=0)
    return ratio(sums, counts)


def _kappas(confusions: Floats) -> Floats:
    """From pairs by levels by levels by resamples."""
    total = confusions.sum(axis=(1, 2))
    chance = ratio((confusions.sum(axis=1) * confusions.sum(axis=2)).sum(axis=1), total**2)
    return ratio(ratio(np.einsum("pllr->pr", confusions), total) - chance, 1 - chance)


_corrected = partial(
    RaterMetric,
    scales=DISCRETE_SCALES,
    bounds=(-1, 1),
    undefined="the raters gave one and the same level throughout",
)

METRICS = [
    RaterMetric(
        name="percent_agreement",
        summary="Share of pairs of ratings that match.",
        compute=percent_agreement,
        scales=DISCRETE_SCALES,
        bounds=(0, 1),
    ),
    _corrected(name="cohen_kappa", summary="Mean kappa of pairs of raters.", compute=cohen_kappa),
    _corrected(name="fleiss_kappa", summary="Kappa for many raters.", compute=fleiss_kappa),
    _corrected(name="gwet_ac1", summary="Gwet's AC1, for skewed labels.", compute=gwet_ac1),
]
