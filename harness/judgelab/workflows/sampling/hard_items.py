"""Ranks items by how hard they are: by a field of their own, or by the judges' scores."""

from dataclasses import replace

import polars as pl

from judgelab.analysis import hardness
from judgelab.ingest.fields import find_field
from judgelab.model.errors import InputError, Stopped, quoted
from judgelab.model.tables import Items
from judgelab.stats.arrays import Floats
from judgelab.store.database import Store
from judgelab.workflows.judging import judge_items
from judgelab.workflows.loading import OpenStudy
from judgelab.workflows.narrowing import narrowed
from judgelab.workflows.observer import Observer
from judgelab.workflows.sampling.request import DrawRequest


def hardness_of(
    ids: pl.Series, opened: OpenStudy, request: DrawRequest, store: Store, observer: Observer
) -> Floats:
    sign = -1 if request.highest else 1
    if request.by not in (None, "score", "disagreement"):
        return -sign * _numbers(request.by or "", opened.setting.items, ids)
    rubric = narrowed(opened.setting.rubric, request.criteria)
    if request.judges:
        opened = replace(opened, roster=opened.roster.only(request.judges))
    if not opened.roster.entries:
        raise InputError(
            "Hard items are found by judges' scores. Add a judge, or name a field with --by."
        )
    ordered = any(map(hardness.has_a_low_end, rubric.criteria.values()))
    if request.by == "score" and not ordered:
        raise InputError("These criteria have no lowest score. Use --by disagreement.")
    judged = judge_items(opened, ids, store, observer)
    if judged.heading["partial"]:
        raise Stopped(
            *judged.heading["stopped"], "No sample was drawn, as items are still unscored."
        )
    evidence = replace(judged.evidence, rubric=rubric)
    by_score = ordered and request.by != "disagreement"
    found = sign * hardness.low_scores(evidence) if by_score else hardness.disagreement(evidence)
    if not by_score and not (found > 0).any():
        raise InputError("The judges never disagree. Add another judge, or use another --by.")
    return found[evidence.design.positions(ids)]


def _numbers(name: str, items: Items, ids: pl.Series) -> Floats:
    rows = items.frame.filter(pl.col("item_id").is_in(ids.implode()))
    text = rows[find_field(name, items)].str.strip_chars()
    numbers = text.cast(pl.Float64, strict=False)
    if (wrong := (numbers.is_null() & text.is_not_null()).arg_true()).len():
        item, cell = rows["item_id"][wrong[0]], text[wrong[0]]
        raise InputError(
            f"--by {name}: item {quoted(item)} has {quoted(cell)}. Name a numeric field."
        )
    return numbers.to_numpy()
