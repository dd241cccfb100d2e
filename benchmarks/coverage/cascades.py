"""The intervals of what a cascade gains on its dear judge."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from benchmarks.coverage.judges import value_of
from benchmarks.coverage.studies import Found, Study, answers, generator, items_in, registry
from benchmarks.simulation import World
from judgelab.jobs.recalibrate.cascade import Fit, fit_cascades
from judgelab.jobs.recalibrate.cascade.rules import Bench
from judgelab.measuring.evidence import Evidence
from judgelab.model.cascade import ALWAYS, CASCADE, Cascade
from judgelab.model.rubric import Rubric
from judgelab.model.settings import AnalysisSettings
from judgelab.model.tables import JUDGMENTS, LABELS, conform
from judgelab.sdk import Floats, Ints
from judgelab.study.design import Weighting

_NOISES = {"cheap": 1.6, "middling": 1.3, "dear": 1.0}  # over the world's
_FRESH_ITEMS = 20_000


def gains(study: Study) -> Iterator[Found]:
    """Of the rule that is saved, so after it was chosen. The truth is its gain on fresh items."""
    found = fit_cascades(_evidence(study), None, lambda *_: None, is_ordered=True)
    (row,), world = found.findings, replace(study.world, items=100, clustered=False)
    if row["gain"] is not None:
        cascade = found.score_maps[CASCADE][row["criterion"]].cascade
        yield Found.of(row["metric"], row, "gain")._replace(truth=_true_gain(world, cascade))


def curves(study: Study) -> Iterator[Found]:
    """Of every point that is printed, against what that point's rule gains on fresh items."""
    evidence, world = _evidence(study), replace(study.world, items=100, clustered=False)
    fit = Fit(Bench(evidence, next(evidence.by_criterion()), is_ordered=True))
    for nth, point in enumerate(fit.curve):
        name = "cheapest" if not nth else "dearest" if point is fit.curve[-1] else "between"
        found = Found.of(name, fit.row(point, is_chosen=False), "gain")
        yield found._replace(truth=_true_gain(world, point.rule.cascade))


@cache
def _true_gain(world: World, cascade: Cascade) -> float:
    data, metric = _population(world).data, _population(world).metric
    first, dear = (data.answers[judge].mean for judge in (cascade.cheap[0], cascade.dear))
    said = np.where(_doubts(world, cascade.cheap) > cascade.most_doubt, dear, first)
    return value_of(data, metric, answers(said)) - value_of(data, metric, answers(dear))


@cache
def _doubts(world: World, team: tuple[str, ...]) -> Floats:
    cascade = Cascade(cheap=team, dear="dear", most_doubt=ALWAYS)
    return np.array(
        [cascade.cheap_doubt(each, world.criterion) for each in _population(world).calls]
    )


@cache
def _population(world: World) -> Bench:
    evidence = _evidence(Study(world, generator(world, "population"), _FRESH_ITEMS))
    return Bench(evidence, next(evidence.by_criterion()), is_ordered=True)


def _evidence(study: Study) -> Evidence:
    criterion, known, ratings = study.world.criterion, registry(), study.ratings
    items = items_in(study.world.units(study.size))

    def rows(item: Ints, values: Floats, **columns: object) -> pl.DataFrame:
        score = values.astype(str)
        if criterion.levels:
            score = np.array(criterion.levels)[np.searchsorted(criterion.values, values)]
        ids = items.ids.gather(item)
        return pl.DataFrame(
            {"item_id": ids, "criterion": criterion.name, "score": score, **columns}
        )

    labels = rows(
        ratings.item, ratings.value, rater=ratings.rater.astype(str), role="rater", round=1
    )
    every = np.arange(study.size)
    judgments = pl.concat(
        rows(every, study.scores(study.seen(worse)), judge=judge, status="ok", repeat=0)
        for judge, worse in _NOISES.items()
    )
    return Evidence(
        items=items,
        weighting=Weighting(conform(labels, LABELS)),
        judgments=conform(judgments, JUDGMENTS),
        judges=dict.fromkeys(_NOISES, "mean"),
        rubric=Rubric(name="", criteria={criterion.name: criterion}),
        settings=AnalysisSettings(cluster="unit"),
        metrics=known.metrics,
        rater_metrics=known.rater_metrics,
        rules=known.consensus_rules,
    )
