"""All that a measurement starts from."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from judgelab.measuring.answers import read_answers
from judgelab.measuring.criterion import CriterionData
from judgelab.measuring.metric_plan import plan_metrics
from judgelab.model.judgment import Combine
from judgelab.model.rubric import Criterion, Rubric
from judgelab.model.settings import AnalysisSettings
from judgelab.model.tables import JUDGMENTS, Items, combined
from judgelab.sdk import ConsensusRule, Metric, RaterMetric
from judgelab.study.dataset import Dataset
from judgelab.study.design import Design, Weighting, weigh, weights_of
from judgelab.study.humans import Humans

_SMALL_ENOUGH_TO_KEEP = 10_000_000  # labels times levels


@dataclass(frozen=True, kw_only=True)
class Evidence:
    items: Items
    weighting: Weighting
    judgments: pl.DataFrame
    """Single calls."""
    judges: Mapping[str, Combine]
    """Each judge's name, and how its calls about an item become a verdict."""
    rubric: Rubric
    settings: AnalysisSettings
    metrics: Mapping[str, Metric]
    rater_metrics: Mapping[str, RaterMetric]
    rules: Mapping[str, ConsensusRule]
    dropped: Mapping[str, int] = field(default_factory=dict)
    """The judges that a race stopped, each with the number of items that it judged."""

    @cached_property
    def design(self) -> Design:
        return Design(self.items, self.settings, self.weighting.weights)

    def design_of(self, criterion: Criterion) -> Design:
        own = self._weights_of(criterion)
        if own is None and not criterion.each:
            return self.design
        if (key := (criterion.each, None if own is None else criterion.name)) not in self._designs:
            weights = self.weighting.weights if own is None else own
            self._designs[key] = Design(self.items, self.settings, weights, criterion.each)
        return self._designs[key]

    def humans_of(self, criterion: Criterion) -> Humans:
        if (humans := self._humans.get(criterion.name)) is None:
            labels, rule = self.weighting.labels, self.rules[self.settings.consensus]
            humans = Humans.of(labels, criterion, self.design_of(criterion), rule)
            if labels.height * (len(criterion.levels) + 1) <= _SMALL_ENOUGH_TO_KEEP:
                self._humans[criterion.name] = humans
        return humans

    def only(self, criteria: Iterable[str]) -> "Evidence":
        kept = {name: self.rubric.criteria[name] for name in criteria}
        return replace(self, rubric=replace(self.rubric, criteria=kept))

    def by_criterion(self) -> Iterator[CriterionData]:
        """One criterion at a time, so that memory holds one. Criteria are never pooled."""
        return map(self._data, self.rubric.criteria.values())

    def data_of(self, criterion: str) -> CriterionData:
        return self._data(self.rubric.criteria[criterion])

    def with_labels(self, weighting: Weighting) -> "Evidence":
        """Verdicts do not depend on labels, so those that were combined are kept."""
        other = replace(self, weighting=weighting)
        other._combined.update(self._combined)
        return other

    def targeted_by_criterion(self) -> Iterator[CriterionData]:
        """The same for the labelled items that stand for no population, unweighted."""
        if (targeted := self.weighting.targeted) is not None:
            yield from replace(self, weighting=Weighting(targeted)).by_criterion()

    def consensus(self) -> pl.DataFrame:
        """Of every labelled item that the figures rest on."""
        criteria = self.rubric.criteria.values()
        return pl.concat(self.humans_of(each).table(self.design_of(each).keys) for each in criteria)

    def judgments_of(self, judge: str, criterion: str) -> pl.DataFrame:
        if (rows := self._rows.get((judge, criterion))) is None:
            return self.judgments.clear()
        if rows[-1] - rows[0] + 1 == len(rows):  # a slice copies nothing
            return self.judgments.slice(rows[0], len(rows))
        return self.judgments[rows]

    def verdicts_of(self, judge: str, criterion: str | None = None) -> pl.DataFrame:
        """What is measured: a row for each item, or under `each` for each call."""
        if criterion is None:
            asked = (name for name in self.rubric.criteria if name not in self.rubric.total_names)
            return pl.concat(self.verdicts_of(judge, name) for name in asked)
        if (verdicts := self._combined.get((judge, criterion))) is not None:
            return verdicts
        verdicts = calls = self.judgments_of(judge, criterion)
        if (judge, criterion) not in self._combined:
            verdicts = combined(calls, self.rubric.criteria[criterion], self.judges[judge])
            self._combined[judge, criterion] = None if verdicts is calls else verdicts
        return verdicts

    @cached_property
    def _combined(self) -> dict[tuple[str, str], pl.DataFrame | None]:
        """None where the calls are the verdicts, as keeping those may take a copy."""
        return {}

    @cached_property
    def _rows(self) -> dict[tuple[str, str], pl.Series]:
        numbered = self.judgments.select("judge", "criterion").with_row_index("row")
        groups = numbered.group_by("judge", "criterion").agg("row")
        return dict(zip(groups.drop("row").rows(), groups["row"], strict=True))

    @cached_property
    def _humans(self) -> dict[str, Humans]:
        return {}

    @cached_property
    def _designs(self) -> dict[tuple[str | None, str | None], Design]:
        return {}

    def _weights_of(self, criterion: Criterion) -> pl.DataFrame | None:
        """Its own, if other sampled items lack a label on it than on the rest."""
        drawn, usual = self.weighting.drawn, self.weighting.weights
        if drawn is None or usual is None:
            return None
        if criterion.each:
            drawn = drawn.join(self.items.parts[criterion.each].frame, "item_id", "semi")
        own = weights_of(drawn, self.weighting.labels.filter(criterion=criterion.name)["item_id"])
        return None if own.equals(usual) else own

    def _data(self, criterion: Criterion) -> CriterionData:
        design = self.design_of(criterion)
        answers = {
            judge: read_answers(self.verdicts_of(judge, criterion.name), criterion, design)
            for judge in self.judges
        }
        for judge in answers.keys() & self.dropped.keys():  # it owes only what it was asked
            own = answers[judge]
            answers[judge] = replace(own, planned=own.valid + own.failed)
        return CriterionData(
            criterion=criterion,
            design=design,
            settings=self.settings,
            plan=plan_metrics(criterion, self.settings, self.metrics),
            humans=self.humans_of(criterion),
            answers=answers,
        )


def labels_alone(dataset: Dataset) -> Evidence:
    return Evidence(
        items=dataset.items,
        weighting=weigh(dataset.labels, dataset.sample),
        judgments=JUDGMENTS.to_frame(),
        judges={},
        rubric=dataset.rubric,
        settings=dataset.settings,
        metrics=dataset.registry.metrics,
        rater_metrics=dataset.registry.rater_metrics,
        rules=dataset.registry.consensus_rules,
    )
