"""What several probes share: units, and comparisons of verdicts."""

import numpy as np

from judgelab.sdk import NUMERIC_SCALES, Criterion, Floats, Scale, Trial, Undefined, Verdicts, ratio

ORDERED = frozenset({*NUMERIC_SCALES, Scale.BINARY, Scale.PAIRWISE})
"""The scales on which one verdict is more favourable than another."""

TRIFLE = 0.02  # of the scale's range
_NEAR_ON_A_RANGE = 0.1


def span(criterion: Criterion) -> float:
    return criterion.bounds[1] - criterion.bounds[0] if criterion.scale in NUMERIC_SCALES else 1.0


def points(size: float, criterion: Criterion) -> str:
    if criterion.scale in NUMERIC_SCALES:
        return f"{abs(size):.2g} points" if abs(size) >= span(criterion) / 1000 else "0 points"
    return f"{100 * abs(size):.0f} percentage points"


def more_or_less(size: float) -> str:
    return "less" if size < 0 else "more"


def excess(trial: Trial) -> Floats:
    """How far the judge is above the raters."""
    if np.isnan(trial.human.mean).all():
        raise Undefined("no item has a label")
    return trial.plain.mean - trial.human.mean


def differs(one: Floats, other: Floats, criterion: Criterion) -> Floats:
    """1 or 0, and NaN where either has no verdict."""
    gap = np.abs(one - other)
    near = _NEAR_ON_A_RANGE * span(criterion) if criterion.range else 0
    return np.where(np.isnan(gap), np.nan, gap > near)


def differ_between_repeats(verdicts: Verdicts, criterion: Criterion) -> Floats:
    first, second = np.triu_indices(verdicts.scores.shape[2], k=1)
    return Verdicts.per_item(
        differs(verdicts.scores[..., first], verdicts.scores[..., second], criterion)
    )


def between_groups(values: Floats, is_first: Floats) -> list[Floats]:
    """The terms of `gap_between_groups`. `is_first` is 1, 0 or NaN."""
    return [values * is_first, is_first, values * (1 - is_first), 1 - is_first]


def gap_between_groups(first: Floats, in_first: Floats, rest: Floats, in_rest: Floats) -> Floats:
    return ratio(first, in_first) - ratio(rest, in_rest)


def favour_for(marked: Floats, trial: Trial) -> list[Floats]:
    """Terms for a pair: errors toward the marked side, against errors away from it.

    `marked` is 1 where it is side a, and 0 where it is side b. Noise errs both ways alike, so this
    is 0 for a noisy judge, whichever side the raters tend to prefer.
    """
    human = np.where(np.isin(trial.human.mean, (0, 1)), trial.human.mean, np.nan)
    raters_chose_the_other = np.abs(human - marked)
    return between_groups(np.abs(excess(trial)), raters_chose_the_other)
