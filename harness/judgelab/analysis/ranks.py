"""Ranks by value, and how far the paired tests let each one move."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from judgelab.analysis.comparisons import Comparison
from judgelab.analysis.merit import merit
from judgelab.stats.metric import Metric


@dataclass(frozen=True)
class Rank:
    place: int
    low: int
    high: int


def places(metric: Metric, values: Mapping[str, float | None]) -> dict[str, int]:
    """Equal values share a place. A judge without a value has none."""
    merits = {judge: merit(metric, value) for judge, value in values.items() if value is not None}
    return {judge: 1 + sum(m > own for m in merits.values()) for judge, own in merits.items()}


def rank_intervals(placed: Mapping[str, int], comparisons: Iterable[Comparison]) -> dict[str, Rank]:
    """From 1 plus the judges that are clearly better, to all less those clearly worse."""
    decided = [each for each in comparisons if each.better]
    wins = Counter(each.better for each in decided)
    losses = Counter(each.b if each.better == each.a else each.a for each in decided)
    # A place comes from a judge's own items and a test from shared ones, so the two can differ.
    return {
        judge: Rank(place, min(1 + losses[judge], place), max(len(placed) - wins[judge], place))
        for judge, place in placed.items()
    }
