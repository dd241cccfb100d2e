"""All that an analysis starts from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from judgelab.analysis.answers import read_answers
from judgelab.analysis.bench import Bench
from judgelab.analysis.design import Design
from judgelab.analysis.humans import Humans
from judgelab.analysis.metric_plan import plan_metrics
from judgelab.analysis.weighting import Weighting
from judgelab.model.rubric import Criterion, Rubric
from judgelab.model.settings import AnalysisSettings
from judgelab.model.tables import Items
from judgelab.sdk import ConsensusRule, Metric, RaterMetric

_RULE_TO_COMBINE_BY = {"mean": "mean", "vote": "majority"}


@dataclass(frozen=True, kw_only=True)
class Evidence:
    items: Items
    weighting: Weighting
    judgments: pl.DataFrame
    judges: Mapping[str, str | None]
    """Each judge's name, and how its several judgments of an item are combined, if they are."""
    rubric: Rubric
    settings: AnalysisSettings
    metrics: Mapping[str, Metric]
    rater_metrics: Mapping[str, RaterMetric]
    rules: Mapping[str, ConsensusRule]

    @cached_property
    def design(self) -> Design:
        return Design(self.items, self.settings, self.weighting.weights)

    def benches(self) -> Iterator[Bench]:
        """One criterion at a time, so that memory holds one. Criteria are never pooled."""
        return map(self._bench, self.rubric.criteria.values())

    def targeted_benches(self) -> Iterator[Bench]:
        """The same for the labelled items that stand for no population, unweighted."""
        if (targeted := self.weighting.targeted) is not None:
            yield from replace(self, weighting=Weighting(targeted)).benches()

    def consensus(self) -> pl.DataFrame:
        """Of every labelled item that the figures rest on."""
        humans = map(self._humans, self.rubric.criteria.values())
        return pl.concat(each.table(self.design.ids) for each in humans)

    def judgments_of(self, judge: str, criterion: str | None = None) -> pl.DataFrame:
        rows = self._rows.filter(pl.col("judge") == judge)
        if criterion is not None:
            rows = rows.filter(pl.col("criterion") == criterion)
        return self.judgments[rows["row"].explode().drop_nulls()]

    @cached_property
    def _rows(self) -> pl.DataFrame:
        numbered = self.judgments.select("judge", "criterion").with_row_index("row")
        return numbered.group_by("judge", "criterion", maintain_order=True).agg("row")

    def _humans(self, criterion: Criterion) -> Humans:
        rule = self.rules[self.settings.consensus]
        return Humans.of(self.weighting.labels, criterion, self.design, rule)

    def _bench(self, criterion: Criterion) -> Bench:
        answers = {
            judge: read_answers(
                self.judgments_of(judge, criterion.name),
                criterion,
                self.design,
                self.rules[_RULE_TO_COMBINE_BY[combine]] if combine else None,
            )
            for judge, combine in self.judges.items()
        }
        return Bench(
            criterion=criterion,
            design=self.design,
            settings=self.settings,
            plan=plan_metrics(criterion, self.settings, self.metrics),
            humans=self._humans(criterion),
            answers=answers,
        )
