"""Judgments as the arrays that a recipe reads, and its predictions as judgments."""

import json

import numpy as np
import polars as pl

from judgelab.model.judgment import Status
from judgelab.model.rubric import NUMERIC_SCALES, Criterion, Scale, spell_number
from judgelab.stats.arrays import add_up, ratio
from judgelab.stats.recipe import Prediction, Signal


def signal_of(judgments: pl.DataFrame, criterion: Criterion, ids: pl.Series) -> Signal:
    """From one judge's rows on one criterion, for these items."""
    valid = judgments.drop_nulls("score")
    item = valid["item_id"].cast(pl.Enum(ids)).to_physical().to_numpy().astype(np.intp)
    spelled = valid["score"].unique()
    values = [criterion.value_of(score) for score in spelled]
    value = valid["score"].replace_strict(spelled, values, return_dtype=pl.Float64)
    number = valid["expected"].fill_null(value)
    if criterion.scale is Scale.BINARY:
        stated = [text and json.loads(text) for text in valid["probabilities"]]
        yes = [each and each.get(criterion.levels[1], 0) / sum(each.values()) for each in stated]
        number = pl.Series(yes, dtype=pl.Float64).fill_null(number)
    count, size = add_up(item, np.ones(len(item)), len(ids))[:, None], len(ids)
    shares = [add_up(item, value.to_numpy() == each, size) for each in criterion.values]
    return Signal(
        number=ratio(add_up(item, number.to_numpy(), size)[:, None], count),
        shares=ratio(np.reshape(shares, (len(shares), size)).T, count),
    )


def judgments_of(
    prediction: Prediction,
    sources: pl.DataFrame,
    criterion: Criterion,
    ids: pl.Series,
    *,
    otherwise: Status,
) -> pl.DataFrame:
    """With what each item's sources cost. Without a score it has their failure, or `otherwise`."""
    cost, unscored = pl.col("cost_usd"), pl.col("score").is_null()
    is_priced = cost.is_not_null().any() & (cost.is_not_null() | unscored).all()
    spent = sources.group_by("item_id").agg(
        cost_usd=pl.when(is_priced).then(cost.sum()),
        latency_s=pl.col("latency_s").max(),
        failure=pl.col("status").filter(unscored).max().cast(pl.String),
        reasoning=pl.when(pl.len() == 1).then(pl.col("reasoning").first()),
    )
    rows = _verdicts(prediction, criterion).with_columns(item_id=ids)
    failure = pl.col("failure").fill_null(otherwise.value)
    status = pl.when(unscored).then(failure).otherwise(pl.lit(Status.OK.value))
    return (
        rows.join(spent, "item_id", maintain_order="left")
        .with_columns(status=status)
        .drop("failure")
    )


def _verdicts(prediction: Prediction, criterion: Criterion) -> pl.DataFrame:
    """`score`, `expected` and `probabilities`, each null where there is none."""
    value, expected = (
        pl.Series(each).fill_nan(None) for each in (prediction.value, prediction.expected)
    )
    if criterion.range:
        score = pl.Series(
            [v if v is None else spell_number(v) for v in value.clip(*criterion.range)],
            dtype=pl.String,
        )
    else:
        score = value.replace_strict(criterion.values, criterion.levels, return_dtype=pl.String)
    verdicts = score.to_frame("score")
    if criterion.scale is Scale.BINARY:
        no, yes = criterion.levels
        stated = [p if p is None else json.dumps({no: round(1 - p, 6), yes: p}) for p in expected]
        return verdicts.with_columns(probabilities=pl.Series(stated, dtype=pl.String))
    has_expected = criterion.scale in NUMERIC_SCALES and criterion.levels
    return (
        verdicts.with_columns(expected=expected.clip(*criterion.bounds))
        if has_expected
        else verdicts
    )
