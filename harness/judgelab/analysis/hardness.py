"""How hard each item is, by the judges' own scores: more is harder, and NaN is unknown."""

import numpy as np

from judgelab.analysis.answers import Answers
from judgelab.analysis.bench import Bench
from judgelab.analysis.evidence import Evidence
from judgelab.model.rubric import NUMERIC_SCALES, Criterion, Scale
from judgelab.stats.arrays import Floats, ratio


def has_a_low_end(criterion: Criterion) -> bool:
    return criterion.scale in NUMERIC_SCALES or criterion.scale is Scale.BINARY


def low_scores(evidence: Evidence) -> Floats:
    """One minus the mean score over judges and criteria, each on a scale from 0 to 1."""
    scores = [
        _on_unit_scale(answers, bench.criterion)
        for bench in evidence.benches()
        if has_a_low_end(bench.criterion)
        for answers in bench.answers.values()
    ]
    return (1 - _mean(np.stack(scores))).round(9)


def disagreement(evidence: Evidence) -> Floats:
    """How far the judges' verdicts spread, as a mean over the criteria."""
    return _mean(np.stack([_spread(bench) for bench in evidence.benches()])).round(9)


def _spread(bench: Bench) -> Floats:
    if bench.criterion.scale in NUMERIC_SCALES:
        scores = np.stack(
            [_on_unit_scale(each, bench.criterion) for each in bench.answers.values()]
        )
        return 2 * np.sqrt(_mean((scores - _mean(scores)) ** 2))
    votes = np.sum([each.by_level(bench.criterion) for each in bench.answers.values()], axis=0)
    return 1 - ratio((votes**2).sum(axis=1), votes.sum(axis=1) ** 2)


def _on_unit_scale(answers: Answers, criterion: Criterion) -> Floats:
    low, high = criterion.bounds
    return (answers.mean - low) / (high - low)


def _mean(rows: Floats) -> Floats:
    return ratio(np.nansum(rows, axis=0), np.isfinite(rows).sum(axis=0, dtype=np.float64))
