"""One criterion's labels: the raters' own ratings, and the reference that judges are held to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from judgelab.analysis.design import Design
from judgelab.model.errors import InputError
from judgelab.model.rubric import Criterion
from judgelab.sdk import ConsensusRule
from judgelab.stats.arrays import Floats, Mask
from judgelab.stats.metric import Reference
from judgelab.stats.ratings import Consensus, Ratings
from judgelab.stats.sample import Shares


@dataclass(frozen=True)
class Humans:
    raters: Ratings
    """Each rater's latest label. Adjudicators are not among them."""
    decisive: Ratings
    """The same, except that an adjudicator's label replaces the raters' on its item."""
    rule: ConsensusRule

    @classmethod
    def of(
        cls, labels: pl.DataFrame, criterion: Criterion, design: Design, rule: ConsensusRule
    ) -> "Humans":
        labels = labels.filter(pl.col("criterion") == criterion.name)
        if labels["round"].n_unique() > 1:
            latest = pl.col("round").max().over("item_id", "rater", "role")
            labels = labels.filter(pl.col("round") == latest)
        final = pl.col("role") == "adjudicator"
        raters = _ratings(labels.filter(~final), criterion, design)
        if len(raters.item) == labels.height:
            return cls(raters, raters, rule)
        decisive = labels.filter(final == final.any().over("item_id"))
        return cls(raters, _ratings(decisive, criterion, design), rule)

    @cached_property
    def consensus(self) -> Consensus:
        return apply_rule(self.rule, self.decisive)

    @cached_property
    def labelled(self) -> Mask:
        return self.decisive.per_item > 0

    def reference(self, kind: Reference) -> Shares:
        return as_shares(self.consensus, kind, self.decisive.criterion)


def apply_rule(rule: ConsensusRule, ratings: Ratings) -> Consensus:
    """A rule may be anyone's, and all that follows rests on it, so its answer is checked."""
    remedy = "Mend the plugin, or choose another rule."
    try:
        consensus = rule.compute(ratings)
        rated = ratings.per_item > 0
        value = np.where(rated, consensus.value, np.nan)
        shares = np.where(rated[:, None], consensus.shares, 0.0)
    except Exception as error:
        failure = f"{type(error).__name__}: {error}"
        raise InputError(f"The consensus rule {rule.name} failed ({failure}). {remedy}") from error
    whole = not ratings.criterion.levels or np.allclose(shares[rated].sum(axis=1), 1)
    if not (whole and np.isfinite(value[rated]).all()):
        raise InputError(f"The consensus rule {rule.name} left out a rated item. {remedy}")
    return Consensus(value, shares)


def as_shares(consensus: Consensus, kind: Reference, criterion: Criterion) -> Shares:
    if kind == "mean" or not criterion.levels:
        return Shares.of_values(consensus.value)
    return Shares.of_levels(consensus.shares, criterion)


def score_values(scores: pl.Series, criterion: Criterion) -> Floats:
    """Scores as numbers, and NaN for null."""
    if criterion.range:
        return scores.cast(pl.Float64).to_numpy()
    values = dict(zip(criterion.levels, criterion.values, strict=True))
    return scores.replace_strict(values, return_dtype=pl.Float64).to_numpy()


def _ratings(labels: pl.DataFrame, criterion: Criterion, design: Design) -> Ratings:
    item, value = design.positions(labels["item_id"]), score_values(labels["score"], criterion)
    if labels["rater"].has_nulls():
        order = np.lexsort((value, item))
        return Ratings(criterion, design.size, item[order], value[order])
    rater = labels["rater"].rank("dense").to_numpy().astype(np.intp) - 1
    order = np.lexsort((rater, value, item))
    return Ratings(criterion, design.size, item[order], value[order], rater[order])
