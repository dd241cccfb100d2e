"""Metrics that compare levels. They need only the cells and their margins, however many levels."""

from functools import partial

import numpy as np

from judgelab.sdk import DISCRETE_SCALES, Floats, Ints, Metric, Scale, Table, ratio

_NO_SPREAD = 1e-14
_FEW_HITS = 3
_FEW_LEVELS = 10  # with no more, the bias of their F1 is small beside its standard error
_NO_SHARE = 1e-12


def accuracy(table: Table) -> Floats:
    return table.mean(_matches(table))


def kappa(table: Table, power: int = 0) -> Floats:
    """Cohen (1960, 1968). A miss costs its distance in levels to the given power."""
    levels, human, judge = table.level_shares
    by_chance = _dot(human, _cost_against(judge, levels, power))
    return 1 - ratio(table.mean(_cost(table.human_level - table.judge_level, power)), by_chance)


def _kappa_influence(table: Table, power: int = 0) -> Floats:
    levels, human, judge = table.level_shares
    of_human, of_judge = (_cost_against(other, levels, power) for other in (judge, human))
    cost, by_chance = _cost(table.human_level - table.judge_level, power), _dot(human, of_human)
    return ratio(
        table.mean(cost) / by_chance * _by_cell(table, of_human, of_judge) - cost, by_chance
    )


def f1_macro(table: Table) -> Floats:
    """A level that neither side used has no F1, so it stays out of the mean."""
    levels, codes = np.unique([table.human_level, table.judge_level], return_inverse=True)
    cells, codes = np.arange(len(table.human)), codes.ravel()
    hit = cells[table.human_level == table.judge_level]
    sizes = table.total_by(codes, len(levels), np.tile(cells, 2))
    unused = sizes <= _NO_SHARE * table.total
    sizes[unused] = np.inf
    scores = 2 * (table.total_by(codes[hit], len(levels), hit) / sizes).sum(axis=0)
    return ratio(scores, len(levels) - unused.sum(axis=0, dtype=np.float64))


def _f1_shortfall(table: Table) -> float:
    """How far below the truth chance may put it, where levels have few items."""
    sides, weights = (table.human_level, table.judge_level), table.weights[:, 0]
    sizes, found = (
        np.bincount(np.concatenate(sides), np.tile(each, 2)).astype(np.float64)
        for each in (weights, weights * _matches(table))
    )
    sizes, found = sizes[sizes > 0], found[sizes > 0]
    bias = _bias_of_f1(sizes - found / 2, found / 2) if len(sizes) > _FEW_LEVELS else 0.0
    return -max(_without_a_hit(sizes, found), bias)


def _without_a_hit(sizes: Floats, found: Floats) -> float:
    """A rare level often has no hit by chance, and then an F1 of 0 that no deletion moves.

    So each level with few hits may lack what one more would add (after Fay and Feuer, 1997).
    """
    gains = (found + 2) / (sizes + 2) - found / sizes
    return float(np.linalg.norm(gains[found < 2 * _FEW_HITS]) / len(sizes))


def _bias_of_f1(items: Floats, hits: Floats) -> float:
    """From m items, a level's F1 is low by up to F1 (1 - F1) / m. More levels do not cancel that.

    The share of hits among those items has no bias, so it tells the F1 of the rare levels.
    """
    rarity = 1 / np.maximum(items, 1)
    hit_rate = np.average(hits / items, weights=rarity)
    f1 = 2 * hit_rate / (1 + hit_rate)
    return float(f1 * (1 - f1) * rarity.mean())


def mcc(table: Table) -> Floats:
    """Gorodkin's (2004) form, which holds for any number of levels."""
    _, human, judge = table.level_shares
    spreads = (1 - _dot(human, human)) * (1 - _dot(judge, judge))
    covariance = accuracy(table) - _dot(human, judge)
    return ratio(covariance, np.sqrt(np.where(spreads > _NO_SPREAD, spreads, 0)))


def _mcc_influence(table: Table) -> Floats:
    _, human, judge = table.level_shares
    one, other = 1 - _dot(human, human), 1 - _dot(judge, judge)
    on_covariance = _matches(table) - _by_cell(table, judge, human)
    on_spreads = _by_cell(table, human / one, judge / other)
    return ratio(on_covariance, np.sqrt(one * other)) + mcc(table) * on_spreads


def recall(table: Table, level: int) -> Floats:
    return ratio(table.confusion[level, level], table.confusion[level].sum(axis=0))


def _matches(table: Table) -> Floats:
    matches: Floats = (table.human == table.judge).astype(np.float64)
    return matches


def _cost(steps: Ints, power: int) -> Floats:
    return np.where(steps == 0, 0, np.abs(steps, dtype=np.float64) ** power)


def _cost_against(shares: Floats, levels: Ints, power: int) -> Floats:
    """Each level's mean cost against a side that has these shares."""
    return _cost(levels[:, None] - levels, power) @ shares if power else 1 - shares


def _by_cell(table: Table, human: Floats, judge: Floats) -> Floats:
    """From two columns over the levels in use: what each cell's two levels add up to."""
    one, other = np.searchsorted(table.level_shares[0], [table.human_level, table.judge_level])
    return np.asarray(human[one, 0] + judge[other, 0])


def _dot(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("lr,lr->r", one, other))


_share = partial(Metric, reference="category", scales=DISCRETE_SCALES, bounds=(0, 1))
_kappa = partial(
    Metric,
    reference="category",
    bounds=(-1, 1),
    undefined="the judge and the raters gave one and the same level throughout",
)

METRICS = [
    _share(
        name="accuracy",
        summary="Share of verdicts that match.",
        compute=accuracy,
        influence=_matches,
    ),
    _share(
        name="accuracy_strict",
        summary="Accuracy, with a failed judgment counted as wrong.",
        compute=accuracy,
        influence=_matches,
        needs="failures",
    ),
    _kappa(
        name="kappa",
        summary="Agreement beyond chance: 0 is guessing, and 1 is perfect.",
        compute=kappa,
        influence=_kappa_influence,
        scales=DISCRETE_SCALES,
    ),
    _kappa(
        name="kappa_linear",
        summary="Agreement beyond chance (0 is guessing, 1 perfect). A miss costs its size.",
        compute=partial(kappa, power=1),
        influence=partial(_kappa_influence, power=1),
        scales={Scale.ORDINAL},
    ),
    _kappa(
        name="kappa_quadratic",
        summary="Agreement beyond chance (0 is guessing, 1 perfect). Large misses cost most.",
        compute=partial(kappa, power=2),
        influence=partial(_kappa_influence, power=2),
        scales={Scale.ORDINAL},
    ),
    _share(
        name="f1_macro",
        summary="How well it finds each level without false finds (F1), averaged over them.",
        compute=f1_macro,
        noise_floor=_f1_shortfall,
    ),
    _kappa(
        name="mcc",
        summary="Matthews correlation of its verdicts with the raters': 0 is guessing.",
        compute=mcc,
        influence=_mcc_influence,
        scales=DISCRETE_SCALES,
        undefined="the judge or the raters gave one level throughout",
    ),
    _share(
        name="tpr",
        summary="Share of the raters' positives that the judge finds.",
        compute=partial(recall, level=1),
        scales={Scale.BINARY},
        undefined="the raters found no positive item",
    ),
    _share(
        name="tnr",
        summary="Share of the raters' negatives that the judge finds.",
        compute=partial(recall, level=0),
        scales={Scale.BINARY},
        undefined="the raters found no negative item",
    ),
]
