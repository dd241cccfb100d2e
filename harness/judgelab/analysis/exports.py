"""The labels as data for others: a golden set, and preference pairs."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from judgelab.analysis.bench import Bench
from judgelab.model.result import Row
from judgelab.model.rubric import spell_number
from judgelab.model.tables import Items

_ROUNDING = 1e-9


def golden_rows(bench: Bench) -> Iterator[Row]:
    """A tied item is kept, without a score: breaking the tie would invent a label."""
    by_item = bench.humans.provenance(bench.design.ids)
    for item in np.flatnonzero(bench.humans.labelled).tolist():
        item_id, score = bench.design.ids[item], _agreed_score(bench, item)
        yield {
            "item_id": item_id,
            "criterion": bench.criterion.name,
            "score": score,
            "source": "tied" if score is None else _source(by_item[item_id]),
            "consensus": bench.humans.rule.name,
            "labels": by_item[item_id],
        }


def _agreed_score(bench: Bench, item: int) -> str | None:
    consensus, levels = bench.humans.consensus, bench.criterion.levels
    if not levels:
        return spell_number(float(consensus.value[item]))
    top = np.flatnonzero(consensus.shares[item] == consensus.shares[item].max())
    return levels[top[0]] if len(top) == 1 else None


def _source(labels: Sequence[Row]) -> str:
    if any(label["role"] == "adjudicator" for label in labels):
        return "adjudicated"
    if len(labels) == 1:
        return "single"
    return "unanimous" if len({label["score"] for label in labels}) == 1 else "consensus"


def decoded(items: Items, fields: Sequence[str]) -> list[Row]:
    """Each item's fields, with lists and objects as the file had them."""
    rows = items.frame.select("item_id", *(f for f in fields if f != "item_id")).to_dicts()
    return [{name: items.decoded(name, cell) for name, cell in row.items()} for row in rows]


def preferred_sides(bench: Bench) -> Iterator[tuple[int, str, str]]:
    """Each item that has a winner, with the fields of its better and its worse side."""
    assert bench.criterion.sides is not None
    a, b = bench.criterion.sides
    for item in np.flatnonzero(bench.humans.labelled).tolist():
        if (score := _agreed_score(bench, item)) in ("a", "b"):
            yield (item, a, b) if score == "a" else (item, b, a)


def score_gaps(bench: Bench, prompts: Sequence[str], least: float) -> Iterator[tuple[int, int]]:
    """Two items with one prompt, of which the raters scored the first at least `least` higher."""
    groups: dict[str, list[int]] = {}
    for item in np.flatnonzero(bench.humans.labelled).tolist():
        groups.setdefault(prompts[item], []).append(item)
    value = bench.humans.consensus.value
    for group in groups.values():
        for better, worse in permutations(group, 2):
            if value[better] - value[worse] >= least - _ROUNDING:
                yield better, worse
