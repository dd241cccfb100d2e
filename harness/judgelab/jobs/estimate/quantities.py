"""What is estimated of a criterion, and the three ways to estimate it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from judgelab.measuring.criterion import CriterionData
from judgelab.model.rubric import ORDERED_SCALES, Scale
from judgelab.stats.arrays import Floats, Mask
from judgelab.stats.estimate import Estimate
from judgelab.stats.population import Population
from judgelab.study.design import Scope

Method = Literal["humans", "judge", "corrected"]


@dataclass(frozen=True)
class Quantity:
    """A mean score, or the share of one level, with each item's value by raters and by a judge."""

    data: CriterionData
    judge: str
    level: str | None
    rated: Floats
    said: Floats

    def three_ways(self, scope: Scope) -> dict[Method, Estimate]:
        bounds = self.data.criterion.bounds if self.level is None else (0.0, 1.0)
        population = Population(self.data.design.resampler, bounds)
        alone = population.of_judge(self.said, scope.items)
        # A failed item stays in the population. Any one value may stand in: the labels correct it.
        failed = np.isnan(self.said) & (self.data.answers[self.judge].failed > 0)
        hint = self.said if alone.value is None else np.where(failed, alone.value, self.said)
        humans = population.of_humans(self.rated, scope.items)
        corrected = population.corrected(self.rated, hint, scope.items, humans)
        return {"humans": humans, "judge": alone, "corrected": corrected}

    def count(self, scope: Scope, method: Method) -> int:
        """The labelled items, or for the judge alone those that it scored."""
        if method == "judge":
            return int((self.data.answers[self.judge].valid[scope.items] > 0).sum())
        return len(self.data.labelled(scope))


def quantities(data: CriterionData) -> Iterator[Quantity]:
    criterion, consensus = data.criterion, data.humans.consensus
    levels = ("a",) if criterion.sides else criterion.levels

    def by_level(shares: Floats, known: Mask) -> Floats:
        worth = shares @ np.array(criterion.worths) if criterion.sides else shares.T
        return np.atleast_2d(np.where(known, worth, np.nan))

    for judge, answers in data.answers.items():
        if criterion.scale in ORDERED_SCALES:
            level = criterion.levels[1] if criterion.scale is Scale.BINARY else None
            yield Quantity(data, judge, level, consensus.value, answers.mean)
            continue
        rated = by_level(consensus.shares, data.humans.labelled)
        said = by_level(answers.by_level(criterion), answers.valid > 0)
        yield from (Quantity(data, judge, *each) for each in zip(levels, rated, said, strict=True))
