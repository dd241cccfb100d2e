"""An item's consensus, or a judge's answer on it, in the words of the scale."""

import numpy as np

from judgelab.model.rubric import NUMERIC_SCALES, Criterion
from judgelab.stats.arrays import Floats


def spelled(answer: Floats, criterion: Criterion) -> str:
    """From one value on a numeric scale, and from the shares of the levels on any other."""
    if criterion.scale not in NUMERIC_SCALES:
        return " / ".join(
            criterion.levels[level] for level in np.flatnonzero(answer == answer.max())
        )
    if answer[0] in criterion.values:
        return criterion.levels[criterion.values.index(answer[0])]
    return f"{answer[0]:.4g}"
