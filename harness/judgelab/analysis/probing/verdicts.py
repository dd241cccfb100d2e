"""Judgments and the consensus, in the form that a probe takes."""

import numpy as np
import polars as pl

from judgelab.analysis.bench import Bench
from judgelab.analysis.humans import score_values
from judgelab.model.rubric import NUMERIC_SCALES
from judgelab.sdk import Verdicts

_MOST_REPEATS = 10  # a probe compares every two


def verdicts_of(judgments: pl.DataFrame, bench: Bench) -> Verdicts:
    criterion, order = bench.criterion, pl.col("order").eq_missing("ba").cast(pl.Int64)
    rows = judgments.drop_nulls("score").with_columns(order=order)
    rows = rows.with_columns(repeat=pl.col("repeat").rank("ordinal").over("item_id", "order") - 1)
    rows = rows.filter(pl.col("repeat") < _MOST_REPEATS)
    place = (
        bench.design.positions(rows["item_id"]),
        *(rows[n].to_numpy() for n in ("order", "repeat")),
    )
    shape = (bench.design.size, 2, int(place[2].max(initial=0)) + 1)
    scores, numbers = np.full((2, *shape), np.nan)
    values = score_values(rows["score"], criterion)
    scores[place] = numbers[place] = (
        np.array(criterion.worths)[values.astype(int)] if criterion.sides else values
    )
    if criterion.scale in NUMERIC_SCALES:
        numbers[place] = rows["expected"].fill_null(pl.Series(values)).to_numpy()
    return Verdicts(scores, numbers)


def consensus_of(bench: Bench) -> Verdicts:
    criterion, consensus = bench.criterion, bench.humans.consensus
    level = consensus.shares @ np.array(criterion.worths) if criterion.levels else consensus.value
    level = np.where(bench.humans.labelled, level, np.nan)
    mean = consensus.value if criterion.scale in NUMERIC_SCALES else level
    return Verdicts(level[:, None, None], mean[:, None, None])
