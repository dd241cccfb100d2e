"""A judgment that carries the probability of each level."""

import math
from collections.abc import Mapping
from dataclasses import replace

from judgelab.sdk import Criterion, Judgment, Scale


def with_probabilities(
    judgment: Judgment, weights: Mapping[str, float], criterion: Criterion
) -> Judgment:
    """The weights are scaled to add up to 1, which conditions on the answer being a level."""
    total = math.fsum(weights.values())
    shares = {level: weights[level] / total for level in criterion.levels}
    expected = None
    if criterion.scale is Scale.ORDINAL:
        expected = math.fsum(criterion.value_of(level) * shares[level] for level in shares)
    return replace(judgment, probabilities=shares, expected=expected)
