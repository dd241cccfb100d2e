"""What takes no skill: the best constant answer, and agreement by chance."""

from collections.abc import Iterator

import numpy as np

from judgelab.analysis.bench import Bench
from judgelab.analysis.merit import merit
from judgelab.model.result import Row
from judgelab.model.rubric import spell_number
from judgelab.stats.metric import Metric
from judgelab.stats.sample import Sample, Shares, pair_up
from judgelab.stats.tables import Table


def floor_rows(bench: Bench) -> Iterator[Row]:
    samples: dict[str, dict[str, Sample[Table]]] = {}
    for metric in bench.plan.listed:
        if metric.reference not in samples:
            samples[metric.reference] = constant_judges(bench, metric)
        values = {
            answer: value
            for answer, sample in samples[metric.reference].items()
            if (value := bench.value(metric, sample)) is not None
        }
        best = max(values, key=lambda answer: merit(metric, values[answer]), default=None)
        yield {
            "criterion": bench.criterion.name,
            "metric": metric.name,
            "answer": best,
            "value": None if best is None else values[best],
            "undefined": "a constant answer has no value here" if best is None else None,
        }


def constant_judges(
    bench: Bench, metric: Metric, *, between_levels: bool = False
) -> dict[str, Sample[Table]]:
    """A judge for each constant answer, commonest first. Its probabilities are the base rates."""
    criterion, consensus = bench.criterion, bench.humans.consensus
    items = np.flatnonzero(bench.humans.labelled)
    if not len(items):
        return {}
    values, weights = consensus.value[items], bench.design.weights[items]
    rates, forecasts = np.average(consensus.shares[items], axis=0, weights=weights), None
    answers = {criterion.levels[i]: criterion.values[i] for i in np.argsort(-rates, kind="stable")}
    if criterion.range or (between_levels and metric.reference == "mean"):
        centres = (
            np.average(values, weights=weights),
            np.quantile(values, 0.5, weights=weights, method="inverted_cdf"),
        )
        answers |= {spell_number(each): each for each in (float(f"{c:.6g}") for c in centres)}
    if criterion.levels and any(each.needs == "probabilities" for each in bench.plan.listed):
        forecasts = np.tile(rates, (len(items), 1))
    human, whole = bench.humans.reference(metric.reference), np.ones(len(items))
    return {
        answer: pair_up(criterion, human, Shares(items, whole * value, whole, forecasts))
        for answer, value in answers.items()
    }


def raw_and_chance(bench: Bench, judge: str) -> tuple[float | None, float | None]:
    """The share of exact matches, and the share that the two sides' habits alone would give."""
    if not bench.criterion.levels or not len(
        (sample := bench.sample(judge, ("category", None))).item
    ):
        return None, None
    confusion = bench.design.resampler.weighted(sample).table().confusion[:, :, 0]
    return float(confusion.trace()), float(confusion.sum(axis=0) @ confusion.sum(axis=1))
