"""Narrows a study to one side of its split."""

from dataclasses import replace

import polars as pl

from judgelab.analysis.evidence import Evidence
from judgelab.model.errors import InputError
from judgelab.model.figures import counted
from judgelab.model.tables import DEVELOPMENT, TEST
from judgelab.workflows.loading import OpenStudy


def on_side(opened: OpenStudy, *, test: bool = False) -> OpenStudy:
    """The development side, unless the test is asked for. Without a split, the whole study."""
    setting, split = opened.setting, opened.setting.split
    if split is None:
        if test:
            raise InputError(
                "The study has no test side. Add `split: split.csv`, and run `judgelab split`."
            )
        return opened
    side = TEST if test else DEVELOPMENT
    is_kept = pl.col("item_id").is_in(split.filter(side=side)["item_id"].implode())
    items = replace(setting.items, frame=setting.items.frame.filter(is_kept))
    if items.frame.is_empty():
        raise InputError(
            f"{setting.study.split}: no item is on the {side} side. Run `judgelab split`."
        )
    note = f"These figures are from the {side} side: {counted(items.frame.height, 'item')}."
    notes = [*opened.notes, note if test else f"{note} `run --test` opens the other."]
    if sideless := setting.items.frame.join(split, "item_id", "anti").height:
        notes.append(f"Items with no side, left out until `judgelab split` is run: {sideless:,}.")
    narrowed = replace(
        setting,
        items=items,
        labels=setting.labels.filter(is_kept),
        sample=None if setting.sample is None else setting.sample.filter(is_kept),
    )
    roster = replace(
        opened.roster, recorded=[each.filter(is_kept) for each in opened.roster.recorded]
    )
    return replace(opened, setting=narrowed, roster=roster, notes=notes, side=side)


def without_the_test_side(evidence: Evidence, opened: OpenStudy) -> Evidence:
    """A command that needs every item must still show no leaderboard of the test side."""
    if opened.side or (split := opened.setting.split) is None:
        return evidence
    labels = evidence.weighting.labels.join(split.filter(side=TEST), "item_id", "anti")
    return replace(evidence, weighting=replace(evidence.weighting, labels=labels, targeted=None))
