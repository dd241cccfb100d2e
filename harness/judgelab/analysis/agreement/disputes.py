"""Where raters differ: the levels that they confuse, and the items to discuss."""

from collections.abc import Iterator

import numpy as np

from judgelab.analysis.bench import Bench
from judgelab.analysis.raters import RatingPairs
from judgelab.model.result import Row
from judgelab.model.rubric import NUMERIC_SCALES
from judgelab.stats.arrays import Floats, Ints, add_up

_MOST_ITEMS_LISTED = 500


def confusion_rows(bench: Bench) -> Iterator[Row]:
    """Each two levels that raters gave to one item, the commonest first."""
    criterion, pairs = bench.criterion, RatingPairs.of(bench.humans.raters)
    differing, size = pairs.one < pairs.other, len(criterion.levels)
    if not size or not differing.any():
        return
    lower, upper = (
        np.searchsorted(criterion.values, s[differing]) for s in (pairs.one, pairs.other)
    )
    codes, counts = np.unique(lower * size + upper, return_counts=True)
    for code, count in sorted(zip(codes, counts, strict=True), key=lambda each: -each[1]):
        yield {
            "criterion": criterion.name,
            "level": criterion.levels[code // size],
            "other": criterion.levels[code % size],
            "pairs": int(count),
            "share": float(count / counts.sum()),
        }


def disputed_items(bench: Bench) -> tuple[Ints, Floats]:
    """The items on which raters differ, the worst first, and each one's share of conflicts."""
    ratings = bench.humans.raters
    pairs, count = RatingPairs.of(ratings), np.maximum(ratings.per_item * (ratings.per_item - 1), 1)
    gap = np.abs(pairs.one - pairs.other)
    distance = gap if bench.criterion.scale in NUMERIC_SCALES else np.sign(gap)
    spread, conflicts = (
        (add_up(pairs.item, each.astype(np.float64), ratings.items) / count).round(9)
        for each in (distance, pairs.conflict)
    )
    items = np.flatnonzero(spread)
    items = items[np.lexsort((-spread[items], -conflicts[items]))]
    return items, conflicts[items]


def discussion_rows(bench: Bench) -> Iterator[Row]:
    items, conflicts = (each[:_MOST_ITEMS_LISTED] for each in disputed_items(bench))
    ids = bench.design.ids.gather(items)
    by_item = bench.humans.provenance(ids)
    for item, item_id, conflict in zip(items, ids, conflicts, strict=True):
        yield {
            "criterion": bench.criterion.name,
            "item_id": item_id,
            "kind": "conflict" if conflict else "near miss",
            "adjudicated": bool(bench.humans.adjudicators.per_item[item]),
            "labels": by_item[item_id],
        }
