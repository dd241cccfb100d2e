"""One criterion's labels: the raters' own ratings, and the reference that judges are held to."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from judgelab.model.component import is_built_in
from judgelab.model.errors import InputError, Undefined
from judgelab.model.result import Row
from judgelab.model.rubric import NUMERIC_SCALES, Criterion
from judgelab.model.tables import CONSENSUS, MENDED, SUBJECT, Subject, conform
from judgelab.sdk import ConsensusRule
from judgelab.stats.arrays import Floats, Ints, Mask, add_up
from judgelab.stats.kinds import kinds_of
from judgelab.stats.metric import Reference
from judgelab.stats.ratings import Consensus, Ratings
from judgelab.stats.sample import Shares
from judgelab.study.design import Design
from judgelab.study.rounds import in_force

_BATCH = 250_000  # ratings and shares that a rule is given room for at once


@dataclass(frozen=True)
class Humans:
    labels: pl.DataFrame
    """Each person's last word on each item."""
    raters: Ratings
    adjudicators: Ratings
    """Also the mended labels, which take their place."""
    rule: ConsensusRule

    @classmethod
    def of(
        cls, labels: pl.DataFrame, criterion: Criterion, design: Design, rule: ConsensusRule
    ) -> "Humans":
        labels = last_words(labels, criterion)
        raters, adjudicators = (
            ratings_of(some, criterion, design)
            for some in (labels.filter(role="rater"), final_words(labels))
        )
        return cls(labels, raters, adjudicators, rule)

    @cached_property
    def consensus(self) -> Consensus:
        """An adjudicator's word is final: no rule weighs it against the raters or a prior."""
        by_raters, final = apply_rule(self.rule, self.raters), self.adjudicators
        if not len(final.item):
            return by_raters
        settled, count = final.per_item > 0, np.maximum(final.per_item, 1)
        value = np.where(
            settled, add_up(final.item, final.value, final.items) / count, by_raters.value
        )
        shares = final.counts / count[:, None] if final.criterion.levels else by_raters.shares
        return Consensus(value, np.where(settled[:, None], shares, by_raters.shares))

    @cached_property
    def labelled(self) -> Mask:
        labelled: Mask = self.raters.per_item + self.adjudicators.per_item > 0
        return labelled

    @cached_property
    def vary(self) -> bool:
        """Whether the consensus differs between items. If not, no judge can show any skill."""
        values, shares = self.consensus.value[self.labelled], self.consensus.shares[self.labelled]
        return bool((values != values[:1]).any() or (shares != shares[:1]).any())

    @cached_property
    def kinds(self) -> Ints:
        """A code that items share if they have the same consensus."""
        references = self.reference("mean"), self.reference("category")
        return kinds_of(self.raters.items, *(each.rows for each in references))

    @cached_property
    def kinds_of_ratings(self) -> Ints:
        """The same if each rater said the same of them, unless the rule looks at more than that."""
        ratings = self.raters
        if not self.rule.by_item:
            return np.arange(ratings.items)
        who = [] if ratings.rater is None else [ratings.rater]
        return kinds_of(ratings.items, (ratings.item, [ratings.value, *who]))

    @cached_property
    def names(self) -> list[str]:
        """The raters, in the order of their codes. Empty if they are anonymous."""
        names = self.labels.filter(role="rater")["rater"]
        return [] if names.has_nulls() else names.unique().sort().to_list()

    def provenance(self, ids: pl.Series) -> dict[Subject, list[Row]]:
        """The labels behind each of these items, or behind each of their parts."""
        columns = ("role", "rater", "round", "rubric_version", "score", "note")
        labels = self.labels.filter(pl.col("item_id").is_in(ids.implode())).sort(columns)
        return labels.select(*SUBJECT, *columns).rows_by_key(SUBJECT, named=True)

    def table(self, keys: pl.DataFrame) -> pl.DataFrame:
        """Each labelled item's consensus: as a number where levels are ordered, and as a level."""
        criterion, consensus = self.raters.criterion, self.consensus
        frame = keys.with_columns(criterion=pl.lit(criterion.name))
        if criterion.scale in NUMERIC_SCALES:
            frame = frame.with_columns(value=pl.Series(consensus.value))
        if criterion.levels:
            top = consensus.shares == consensus.shares.max(axis=1, keepdims=True)
            level = pl.Series(criterion.levels).gather(top.argmax(axis=1))
            frame = frame.with_columns(score=pl.when(pl.Series(top.sum(axis=1) == 1)).then(level))
        return conform(frame.filter(self.labelled), CONSENSUS)

    def reference(self, kind: Reference) -> Shares:
        if kind not in self._references:
            self._references[kind] = as_shares(self.consensus, kind, self.raters.criterion)
        return self._references[kind]

    def without_each_rating(self) -> dict[Reference, Shares]:
        """The reference that an item's other ratings make, with a rating in the item's place."""
        ratings, criterion = self.raters, self.raters.criterion
        is_new, batches = np.ones(len(ratings.item), np.bool_), 1
        if self.rule.by_item:  # then leaving out either of two equal ratings comes to the same
            is_new[1:] = (np.diff(ratings.item) != 0) | (np.diff(ratings.value) != 0)
            size = ratings.per_item[ratings.item[is_new]] + len(criterion.levels)
            batches += size.sum() // _BATCH
        found: dict[Reference, list[Shares]] = {"mean": [], "category": []}
        standing_for = is_new.cumsum() - 1
        for left_out in np.array_split(np.flatnonzero(is_new), batches):
            consensus = apply_rule(self.rule, ratings.leaving_out(left_out))
            for kind, parts in found.items():
                shares = as_shares(consensus, kind, criterion)
                parts.append(replace(shares, item=standing_for[left_out[shares.item]]))
        return {kind: Shares.joined(parts).at(standing_for) for kind, parts in found.items()}

    @cached_property
    def _references(self) -> dict[Reference, Shares]:
        return {}


def last_words(labels: pl.DataFrame, criterion: Criterion) -> pl.DataFrame:
    return in_force(labels.filter(criterion=criterion.name))


def final_words(labels: pl.DataFrame) -> pl.DataFrame:
    """Of one criterion's labels: each item's latest mended one, or else its adjudicators'."""
    mended = labels.filter(role=MENDED).unique(SUBJECT, keep="last", maintain_order=True)
    settled = labels.filter(role="adjudicator").join(mended, SUBJECT, "anti", nulls_equal=True)
    return pl.concat([settled, mended])


def apply_rule(rule: ConsensusRule, ratings: Ratings) -> Consensus:
    """A rule may be anyone's, and all that follows rests on it, so its answer is checked."""
    remedy = "Mend the plugin, or choose another rule."
    try:
        consensus = rule.compute(ratings)
        rated = ratings.per_item > 0
        value = np.where(rated, consensus.value, np.nan)
        shares = np.where(rated[:, None], consensus.shares, 0.0)
    except Undefined as reason:
        raise InputError(
            f"The consensus rule {rule.name} cannot serve {ratings.criterion.name}: {reason}. "
            "Choose another rule."
        ) from reason
    except Exception as error:
        if isinstance(error, MemoryError) or is_built_in(rule.compute):
            raise
        failure = f"{type(error).__name__}: {error}"
        raise InputError(f"The consensus rule {rule.name} failed ({failure}). {remedy}") from error
    whole = not ratings.criterion.levels or np.allclose(shares.sum(axis=1)[rated], 1)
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
    level = scores.cast(pl.Enum(criterion.levels)).to_physical()
    return pl.Series(criterion.values, dtype=pl.Float64).gather(level).to_numpy()


def ratings_of(labels: pl.DataFrame, criterion: Criterion, design: Design) -> Ratings:
    item, value = design.positions(labels), score_values(labels["score"], criterion)
    if labels["rater"].has_nulls():
        order = np.lexsort((value, item))
        return Ratings(criterion, design.size, item[order], value[order])
    rater = labels["rater"].rank("dense").to_numpy().astype(np.intp) - 1
    order = np.lexsort((rater, value, item))
    return Ratings(criterion, design.size, item[order], value[order], rater[order])
