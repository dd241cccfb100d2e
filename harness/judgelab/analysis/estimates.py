"""The `estimates` table: each judge against the consensus, on the whole set and in each stratum."""

from collections.abc import Iterator

from judgelab.analysis.bench import Bench
from judgelab.analysis.design import Scope
from judgelab.model.result import Row
from judgelab.stats.estimate import Estimate


def estimate_rows(bench: Bench, judge: str, scope: Scope) -> Iterator[Row]:
    if scope is bench.design.whole:
        estimates = bench.overall(judge)
    else:
        estimates = bench.estimate(judge, bench.plan.reported, scope)
    n = len(bench.judged(judge, scope))
    coverage = bench.answers[judge].coverage(bench.labelled(scope))
    for metric in bench.plan.reported:
        if metric.needs == "probabilities":
            used = len(bench.sample(judge, (metric.reference, metric.needs)).among(scope.items))
        else:
            used = n
        yield {
            "judge": judge,
            "criterion": bench.criterion.name,
            "stratum": scope.name,
            "metric": metric.name,
            **estimate_fields(estimates[metric.name]),
            "n": used,
            "coverage": coverage,
        }


def estimate_fields(estimate: Estimate) -> Row:
    return {
        "value": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "undefined": estimate.undefined,
        "rough": estimate.rough,
    }
