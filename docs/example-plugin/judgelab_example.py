"""A word-overlap judge, which any LLM judge should beat, and a forgiving metric."""

import re
from collections.abc import Mapping

import numpy as np

from judgelab.sdk import Criterion, Floats, JudgeType, Metric, Scale, hookimpl


def overlap(item: Mapping[str, str], criterion: Criterion) -> str:
    """Scores by the share of the answer's words that the context has too."""
    answer, context = (set(re.findall(r"\w+", item[f].lower())) for f in ("answer", "context"))
    share = len(answer & context) / max(len(answer), 1)
    return criterion.levels[round(share * (len(criterion.levels) - 1))]


def within_one(judge: Floats, human: Floats, sample_weight: Floats) -> float:
    """Share of verdicts at most one point from the raters'."""
    return float(np.average(np.abs(judge - human) <= 1, weights=sample_weight))


@hookimpl
def judgelab_judges() -> list[JudgeType]:
    return [JudgeType.from_function(overlap)]


@hookimpl
def judgelab_metrics() -> list[Metric]:
    return [
        Metric.from_function(
            within_one, scales={Scale.ORDINAL}, reference="category", bounds=(0, 1)
        )
    ]
