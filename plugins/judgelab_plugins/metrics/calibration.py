"""Metrics for judges that give probabilities. With two levels, both look at the second."""

import math
from functools import partial

import numpy as np

from judgelab.sdk import DISCRETE_SCALES, Floats, Ints, Metric, Table, Undefined, ratio

_BINS = 10


def brier(table: Table) -> Floats:
    probabilities = _probabilities(table)
    levels = probabilities.shape[1]
    errors = (probabilities - np.eye(levels)[table.human_level]) ** 2
    return table.mean(errors[:, 1] if levels == 2 else errors.sum(axis=1))


def ece(table: Table) -> Floats:
    confidence, outcome = _forecasts(table)
    gaps = _in_bins(confidence, confidence - outcome) @ table.weights
    return ratio(np.abs(gaps).sum(axis=0), table.total)


def _ece_of_a_calibrated_judge(table: Table) -> float:
    confidence, _ = _forecasts(table)
    variances = _in_bins(confidence, confidence * (1 - confidence)) @ table.weights[:, 0]
    return float(np.sqrt(2 / math.pi * variances).sum() / table.total[0])


def _forecasts(table: Table) -> tuple[Floats, Floats]:
    """Each cell's stated probability, and whether the forecast came true."""
    probabilities = _probabilities(table)
    if probabilities.shape[1] == 2:
        return probabilities[:, 1], table.human_level.astype(np.float64)
    confidence = probabilities.max(axis=1)
    favourites = probabilities == confidence[:, None]
    hit = favourites[np.arange(len(confidence)), table.human_level]
    return confidence, hit / favourites.sum(axis=1)


def _in_bins(confidence: Floats, values: Floats) -> Floats:
    """Bins by cells. A bin includes its upper edge."""
    bins: Ints = np.searchsorted(np.arange(1, _BINS) / _BINS, confidence.round(12))
    return np.where(bins == np.arange(_BINS)[:, None], values, 0.0)


def _probabilities(table: Table) -> Floats:
    if table.probabilities is None:
        raise Undefined("the judge gave no probabilities")
    return table.probabilities


_calibration = partial(
    Metric, reference="category", scales=DISCRETE_SCALES, better="lower", needs="probabilities"
)

METRICS = [
    _calibration(
        name="brier",
        summary="Mean squared error of the probabilities.",
        compute=brier,
        bounds=(0, 2),
    ),
    _calibration(
        name="ece",
        summary="Expected calibration error, in ten equal bins.",
        compute=ece,
        bounds=(0, 1),
        noise_floor=_ece_of_a_calibrated_judge,
    ),
]
