"""The `false_flags` table: on a yes-or-no criterion, how many of a judge's positives are wrong."""

from collections.abc import Iterator
from functools import partial

from judgelab.analysis.bench import Bench
from judgelab.analysis.estimates import estimate_fields
from judgelab.model.result import Row
from judgelab.model.rubric import Scale
from judgelab.stats.arrays import Floats, ratio
from judgelab.stats.metric import Metric
from judgelab.stats.tables import Table

_USUAL_PREVALENCES = (0.01, 0.1)


def false_flag_rows(bench: Bench, judge: str) -> Iterator[Row]:
    if bench.criterion.scale is not Scale.BINARY or not bench.humans.labelled.any():
        return
    stated = bench.settings.prevalence
    positive, weights = bench.humans.consensus.shares[:, 1], bench.design.weights
    observed = float(weights @ positive / (weights @ bench.humans.labelled))
    # None stands for the labelled set's own prevalence, which is resampled with the rest.
    prevalences = [stated] if stated else [None, *_USUAL_PREVALENCES]
    metrics = [_false_share_at(prevalence) for prevalence in prevalences]
    estimates, overall = bench.estimate(judge, metrics, bench.design.whole), bench.overall(judge)
    for prevalence, metric in zip(prevalences, metrics, strict=True):
        yield {
            "judge": judge,
            "criterion": bench.criterion.name,
            "positive": bench.criterion.levels[1],
            "tpr": overall["tpr"].value,
            "tnr": overall["tnr"].value,
            "prevalence": prevalence or observed,
            **estimate_fields(estimates[metric.name]),
        }


def _false_share_at(prevalence: float | None) -> Metric:
    return Metric(
        name=f"false flags at {prevalence}",
        compute=partial(_false_share, prevalence=prevalence),
        scales={Scale.BINARY},
        reference="category",
        bounds=(0, 1),
        undefined="the judge flagged nothing, or the raters used one level only",
    )


def _false_share(table: Table, prevalence: float | None) -> Floats:
    false, true = table.confusion[:, 1]
    if prevalence is not None:
        negatives, positives = table.confusion.sum(axis=1)
        false, true = (
            ratio(false, negatives) * (1 - prevalence),
            ratio(true, positives) * prevalence,
        )
    return ratio(false, false + true)
