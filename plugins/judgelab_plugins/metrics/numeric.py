"""Metrics that compare values on the scale, all from weighted moments."""

import math
from functools import partial

import numpy as np

from judgelab.sdk import NUMERIC_SCALES, Floats, Metric, Table, ratio

correlation = partial(
    Metric,
    reference="mean",
    scales=NUMERIC_SCALES,
    bounds=(-1, 1),
    undefined="the judge or the raters gave one value throughout",
)


def correlate(covariance: Floats, one_variance: Floats, other_variance: Floats) -> Floats:
    return np.sign(covariance) * np.sqrt(
        ratio(covariance, one_variance) * ratio(covariance, other_variance)
    )


def pearson(table: Table) -> Floats:
    return correlate(*_second_moments(table))


def ccc(table: Table) -> Floats:
    """Lin (1989): a correlation that also counts a shift or a change of spread against a judge."""
    covariance, human, judge = _second_moments(table)
    return ratio(2 * covariance, human + judge + (bias(table) / _span(table)) ** 2)


def mae(table: Table) -> Floats:
    return table.mean(np.abs(table.judge - table.human))


def rmse(table: Table) -> Floats:
    return np.sqrt(table.mean((table.judge - table.human) ** 2))


def bias(table: Table) -> Floats:
    return table.mean(table.judge - table.human)


def _second_moments(table: Table) -> tuple[Floats, Floats, Floats]:
    """Centred and scaled first, so that rounding never passes for variation."""
    heaviest = table.weights[:, 0].argmax()
    human, judge = ((side - side[heaviest]) / _span(table) for side in (table.human, table.judge))
    h, j, hj, hh, jj = table.mean(np.stack([human, judge, human * judge, human**2, judge**2]))
    return hj - h * j, hh - h * h, jj - j * j


def _span(table: Table) -> float:
    seen = table.weights[:, 0] > 0
    return float(np.ptp(np.concatenate([table.human[seen], table.judge[seen]]))) or 1.0


_error = partial(
    Metric, reference="mean", scales=NUMERIC_SCALES, better="lower", bounds=(0, math.inf)
)

METRICS = [
    correlation(name="pearson", summary="Linear correlation.", compute=pearson),
    correlation(
        name="ccc",
        summary="Lin's concordance correlation.",
        compute=ccc,
        undefined="the judge and the raters gave one and the same value throughout",
    ),
    _error(name="mae", summary="Mean absolute error.", compute=mae),
    _error(name="rmse", summary="Root mean squared error.", compute=rmse),
    Metric(
        name="bias",
        summary="The judge's mean minus the raters'.",
        compute=bias,
        scales=NUMERIC_SCALES,
        reference="mean",
        better="zero",
    ),
]
