"""Whether agreement rose from one round to the next, on the items that both rounds labelled."""

from collections.abc import Iterator
from itertools import pairwise

import polars as pl

from judgelab.analysis.bench import Bench
from judgelab.analysis.humans import ratings_of
from judgelab.analysis.merit import difference
from judgelab.model.result import Row
from judgelab.stats.inference import ALPHA
from judgelab.stats.metric import RaterMetric
from judgelab.stats.sample import rating_patterns


def round_rows(bench: Bench, labels: pl.DataFrame, alpha: RaterMetric) -> Iterator[Row]:
    labels = labels.filter(criterion=bench.criterion.name, role="rater").sort("round")
    for before, after in pairwise(labels.partition_by("round")):
        one, other = (
            rating_patterns(ratings_of(each, bench.criterion, bench.design))
            for each in (before, after)
        )
        shared = other.among(one.items)
        was, now = (
            bench.design.resampler.estimate(each.of(shared), [alpha])[alpha.name]
            for each in (one, other)
        )
        test = was.jackknife and now.jackknife and difference(now.jackknife, was.jackknife)
        change = None
        if test and test.p < ALPHA and len(shared) >= bench.settings.min_items:
            change = "rose" if test.value > 0 else "fell"
        yield {
            "criterion": bench.criterion.name,
            "metric": alpha.name,
            "rounds": [before["round"][0], after["round"][0]],
            "rubric_versions": [_versions(before), _versions(after)],
            "before": was.value,
            "after": now.value,
            "difference": test and test.value,
            "low": test and test.low,
            "high": test and test.high,
            "p": test and test.p,
            "change": change,
            "n": len(shared),
            "undefined": (was.undefined or now.undefined)
            if len(shared)
            else "no item has two ratings in both rounds",
        }


def _versions(labels: pl.DataFrame) -> str | None:
    return ", ".join(labels["rubric_version"].drop_nulls().unique().sort()) or None
