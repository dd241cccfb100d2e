"""The `sensitivity` table: ranks that depend on dropped failures, or on the consensus rule."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from judgelab.analysis.bench import Bench
from judgelab.analysis.humans import Humans
from judgelab.analysis.ranks import Rank, places
from judgelab.model.result import Row
from judgelab.model.rubric import NUMERIC_SCALES
from judgelab.sdk import ConsensusRule
from judgelab.stats.arrays import Floats
from judgelab.stats.sample import pair_up

Values = dict[str, float | None]


def sensitivity_rows(
    bench: Bench, ranks: Mapping[str, Rank], rules: Iterable[ConsensusRule]
) -> Iterator[Row]:
    if len(ranks) < 2:
        return
    for change, values in _alternatives(bench, list(ranks), rules):
        for judge, place in places(bench.plan.ranking, values).items():
            rank = ranks[judge]
            if place != rank.place:
                yield {
                    "criterion": bench.criterion.name,
                    "judge": judge,
                    "change": change,
                    "rank": rank.place,
                    "rank_then": place,
                    "value_then": values[judge],
                    "within_ties": rank.low <= place <= rank.high,
                }


def _alternatives(
    bench: Bench, judges: list[str], rules: Iterable[ConsensusRule]
) -> Iterator[tuple[str, Values]]:
    metric, humans = bench.plan.ranking, bench.humans
    if metric.needs is None and any(bench.answers[judge].failed.any() for judge in judges):
        human, worst = humans.reference(metric.reference), _worst_answers(bench)
        strict = {j: bench.answers[j].with_failures(metric.reference, worst) for j in judges}
        yield (
            "failures count as wrong",
            {j: bench.value(metric, pair_up(bench.criterion, human, strict[j])) for j in judges},
        )
    tried = [humans]
    for rule in rules:
        other = replace(humans, rule=rule)
        if not any(_same_reference(bench, other, each) for each in tried):
            tried.append(other)
            changed, view = bench.under(other), (metric.reference, metric.needs)
            values = {judge: bench.value(metric, changed.sample(judge, view)) for judge in judges}
            yield f"the consensus is the {rule.name}", values


def _same_reference(bench: Bench, one: Humans, other: Humans) -> bool:
    if bench.plan.ranking.reference == "category" and bench.criterion.levels:
        return np.array_equal(one.consensus.shares, other.consensus.shares)
    return np.array_equal(one.consensus.value, other.consensus.value, equal_nan=True)


def _worst_answers(bench: Bench) -> Floats:
    """For each item, the far end of the scale, or the level with the least support."""
    criterion, consensus = bench.criterion, bench.humans.consensus
    if criterion.scale in NUMERIC_SCALES:
        low, high = criterion.bounds
        return np.where(consensus.value >= (low + high) / 2, low, high)
    worst: Floats = np.asarray(criterion.values)[consensus.shares.argmin(axis=1)]
    return worst
