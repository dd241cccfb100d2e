"""Holding what a judge's parser returns to the scale, and to the item's own sides."""

import json
import math
from collections.abc import Mapping

from judgelab.model.calls import Order
from judgelab.model.errors import quoted
from judgelab.model.judgment import Judgment, Status
from judgelab.model.rubric import Criterion
from judgelab.runner.scrubbing import encodable

Verdict = tuple[str, str | None, float | None, str | None, str | None]
"""Status, score, expected, probabilities as JSON, and reasoning."""

_OTHER_SIDE = {"a": "b", "b": "a"}
_ROUNDING = 1e-9
_SUM_TOLERANCE = 0.01


def failed(status: Status, reasoning: str | None) -> Verdict:
    return status.value, None, None, None, reasoning


def verdict(judgment: Judgment, criterion: Criterion, order: Order | None) -> Verdict:
    """Raises ValueError for a judgment that no judge should give."""
    reasoning = None if judgment.reasoning is None else encodable(judgment.reasoning)
    if judgment.status is Status.PENDING:
        raise ValueError("a reply cannot be read as pending")
    if judgment.score is None:
        return failed(judgment.status, reasoning)
    score = _level(judgment.score, criterion)
    if score is None:
        return _off_scale(judgment.score, criterion, reasoning)
    expected = None if judgment.expected is None else float(judgment.expected)
    low, high = criterion.bounds
    if expected is not None and not low - _ROUNDING <= expected <= high + _ROUNDING:
        return _off_scale(expected, criterion, reasoning)
    shares = _shares(judgment.probabilities, criterion) if judgment.probabilities else None
    if order == "ba":
        score = _OTHER_SIDE.get(score, score)
        shares = shares and {level: shares[_OTHER_SIDE.get(level, level)] for level in shares}
    if criterion.sides:
        expected = None  # sides are not numbers, and so have no mean
    elif expected is not None:
        expected = min(high, max(low, expected))
    return Status.OK.value, score, expected, json.dumps(shares) if shares else None, reasoning


def _level(score: object, criterion: Criterion) -> str | None:
    text = str(score)
    return text if text in criterion.levels else criterion.score_of(text)


def _off_scale(value: object, criterion: Criterion, reasoning: str | None) -> Verdict:
    why = encodable(f"{quoted(value)} is not on the scale ({criterion.describe_scale()}).")
    return failed(Status.OUT_OF_SCALE, f"{why} {reasoning}" if reasoning else why)


def _shares(probabilities: Mapping[str, float], criterion: Criterion) -> dict[str, float]:
    shares = dict.fromkeys(criterion.levels, 0.0)
    for name, probability in probabilities.items():
        level = _level(name, criterion)
        if level not in shares or not 0 <= probability <= 1 + _ROUNDING:
            raise ValueError(f"{quoted(name)}: {probability} is not the probability of a level")
        shares[level] += float(probability)
    if abs((total := math.fsum(shares.values())) - 1) > _SUM_TOLERANCE:
        raise ValueError(f"the probabilities add up to {total:g}, not to 1")
    return shares
