"""The items on which a judge departs from the consensus, or gives no verdict."""

import numpy as np

from judgelab.analysis.bench import Bench
from judgelab.analysis.spelling import spelled
from judgelab.model.result import Row
from judgelab.model.rubric import NUMERIC_SCALES
from judgelab.stats.arrays import ROUNDING_NOISE, Floats, Ints, add_up

_ROWS_IN_ALL = 6_000
_ROWS_FOR_ONE_JUDGE = (20, 500)
_NEAR_ON_A_RANGE = 0.1
_ONE_FAILURE_IN = 10


def rows_for_each(judges: int, criteria: int) -> int:
    return int(np.clip(_ROWS_IN_ALL // max(judges * criteria, 1), *_ROWS_FOR_ONE_JUDGE))


def disagreements(bench: Bench, judge: str, most: int) -> tuple[int, list[Row]]:
    """How many there are; and the `most` telling, of which any first few cover the strata too."""
    criterion, answers, labelled = bench.criterion, bench.answers[judge], bench.humans.labelled
    if criterion.scale in NUMERIC_SCALES:
        given, human = answers.mean[:, None], bench.humans.consensus.value[:, None]
    else:
        given, human = answers.by_level(criterion), bench.humans.consensus.shares
    distance, near = _distances(bench, judge)
    differing = np.flatnonzero(labelled & (distance > near + ROUNDING_NOISE))
    failed = np.flatnonzero(labelled & (answers.valid == 0) & (answers.failed > 0))
    # Among equals, those that no rater scored as the judge did are the clearest errors.
    worst_first = differing[np.lexsort((_support(bench, judge)[differing], -distance[differing]))]
    turns = [_turns(bench, worst_first), _ONE_FAILURE_IN * (_turns(bench, failed) + 1)]
    chosen = np.concatenate([worst_first, failed])[np.argsort(np.concatenate(turns), kind="stable")]
    return len(chosen), [
        {
            "criterion": criterion.name,
            "judge": judge,
            "item_id": item_id,
            "consensus": spelled(human[item], criterion),
            "score": spelled(given[item], criterion) if answers.valid[item] else None,
            "distance": round(float(distance[item]), 6) if answers.valid[item] else None,
        }
        for item, item_id in zip(chosen[:most], bench.design.ids[chosen[:most]], strict=True)
    ]


def _distances(bench: Bench, judge: str) -> tuple[Floats, float]:
    """Each item's, from 0 to 1; and the largest that is still agreement."""
    criterion, answers, consensus = bench.criterion, bench.answers[judge], bench.humans.consensus
    if criterion.scale not in NUMERIC_SCALES:
        missed: Floats = (answers.by_level(criterion) * (consensus.shares == 0)).sum(axis=1)
        return missed.round(12), 0.0
    numbers, span = answers.numbers.whole(), criterion.bounds[1] - criterion.bounds[0]
    errors = numbers.share * np.abs(numbers.value - consensus.value[numbers.item])
    near = np.diff(criterion.values).min() / 2 / span if criterion.levels else _NEAR_ON_A_RANGE
    return (add_up(numbers.item, errors, bench.design.size) / span).round(12), float(near)


def _support(bench: Bench, judge: str) -> Floats:
    if not bench.criterion.levels:
        return np.zeros(bench.design.size)
    alike = bench.answers[judge].by_level(bench.criterion) * bench.humans.raters.counts
    support: Floats = alike.sum(axis=1)
    return support


def _turns(bench: Bench, ranked: Ints) -> Ints:
    """When each item is due: by its overall rank, or sooner as the strata take turns."""
    place = np.full(bench.design.size, -1)
    place[ranked] = turn = np.arange(len(ranked))
    for scope in bench.design.strata:
        own = np.sort(place[scope.items])
        own = own[own >= 0]
        turn[own] = np.minimum(turn[own], np.arange(len(own)) * len(bench.design.strata))
    return turn
