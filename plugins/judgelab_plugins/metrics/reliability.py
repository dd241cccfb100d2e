"""How much of the variation in ratings lies between items, and not between an item's raters."""

import numpy as np

from judgelab.sdk import NUMERIC_SCALES, Floats, RaterMetric, RaterTable, Scale, ratio
from judgelab_plugins.metrics.ranks import centred_midranks


def krippendorff_alpha(table: RaterTable) -> Floats:
    """At the scale's own level of measurement: nominal, ordinal or interval."""
    ratings = table.sizes @ table.weights
    disagreement = _interval if table.criterion.scale is Scale.CONTINUOUS else _between_levels
    within_items, overall = disagreement(table, ratings)
    return 1 - ratio(within_items, overall) * (ratings - 1) / ratings


def _between_levels(table: RaterTable, ratings: Floats) -> tuple[Floats, Floats]:
    """The mean distance between two ratings of one item, and between any two ratings."""
    counts, levels = table.counts.T, len(table.criterion.levels)
    pairs = (counts[:, None] * counts / (table.sizes - 1)).reshape(levels**2, -1)
    coincidences = (pairs @ table.weights).reshape(levels, levels, -1) / ratings
    shares = counts @ table.weights / ratings
    distance = 1 - np.eye(levels)[:, :, None]
    if table.criterion.scale is Scale.ORDINAL:
        ranks = centred_midranks(shares)
        distance = (ranks[:, None] - ranks) ** 2
    by_chance = shares[:, None] * shares
    return (coincidences * distance).sum(axis=(0, 1)), (by_chance * distance).sum(axis=(0, 1))


def _interval(table: RaterTable, ratings: Floats) -> tuple[Floats, Floats]:
    _, sums, squares = _standardised(table)
    within = (table.sizes * squares - sums**2) / (table.sizes - 1)
    overall = squares @ table.weights / ratings - (sums @ table.weights / ratings) ** 2
    return within @ table.weights / ratings, overall


def icc(table: RaterTable) -> Floats:
    """Shrout and Fleiss (1979): ICC(2,1) if the same raters saw every item, else ICC(1,1)."""
    seen = np.flatnonzero(table.weights[:, 0])
    one_team = table.raters is not None and (table.raters[seen] == table.raters[seen[0]]).all()
    if one_team:  # the bootstrap's unseen cells must then be of the team's size too
        alike = np.flatnonzero(table.sizes == table.sizes[seen[0]])
        table = table.take(alike, table.weights[alike])
    values, sums, squares = _standardised(table)
    items, ratings = table.total, table.sizes @ table.weights
    correction = (sums @ table.weights) ** 2 / ratings
    between_sum = sums**2 / table.sizes @ table.weights - correction
    within_sum = squares @ table.weights - correction - between_sum
    between = ratio(between_sum, items - 1)
    if not one_team:
        within = ratio(within_sum, ratings - items)
        # The usual stand-in for a number of ratings that varies by item.
        raters = ratio(ratings - table.sizes**2 @ table.weights / ratings, items - 1)
        return ratio(between - within, between + (raters - 1) * within)
    raters = ratings / items
    raters_sum = ((values.T @ table.weights) ** 2).sum(axis=0) / items - correction
    error = ratio(within_sum - raters_sum, (items - 1) * (raters - 1))
    rater_effect = raters * (raters_sum / (raters - 1) - error) / items
    return ratio(between - error, between + (raters - 1) * error + rater_effect)


def _standardised(table: RaterTable) -> tuple[Floats, Floats, Floats]:
    """Values near zero with no padding, and each cell's sum and sum of squares."""
    values = np.nan_to_num(table.values - table.values[table.weights[:, 0].argmax(), 0])
    values /= np.abs(values).max() or 1
    return values, values.sum(axis=1), (values**2).sum(axis=1)


_NO_VARIATION = "the raters gave one and the same score throughout, or rated only one item"

METRICS = [
    RaterMetric(
        name="krippendorff_alpha",
        summary="Reliability on any scale, with any missing ratings.",
        compute=krippendorff_alpha,
        scales=set(Scale),
        bounds=(-1, 1),
        undefined=_NO_VARIATION,
    ),
    RaterMetric(
        name="icc",
        summary="Intraclass correlation of single ratings.",
        compute=icc,
        scales=NUMERIC_SCALES,
        bounds=(-1, 1),
        undefined=_NO_VARIATION,
    ),
]
