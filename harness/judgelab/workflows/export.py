"""Writes the labels out as a golden set, or as preference pairs."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from judgelab.analysis import exports
from judgelab.analysis.bench import Bench
from judgelab.analysis.hardness import has_a_low_end
from judgelab.analysis.weighting import Weighting
from judgelab.ingest.fields import find_field
from judgelab.model.errors import InputError
from judgelab.model.result import RESULT_FORMAT, Row
from judgelab.model.rubric import Criterion
from judgelab.store.database import Store
from judgelab.workflows import writing
from judgelab.workflows.judging import labels_alone
from judgelab.workflows.loading import open_study
from judgelab.workflows.narrowing import narrowed
from judgelab.workflows.observer import Observer
from judgelab.workflows.setting import Setting

_USUAL_GAP = 0.25  # of the scale's range: one level of five


@dataclass(frozen=True, kw_only=True)
class ExportRequest:
    to: Path
    pairs: bool = False
    criteria: tuple[str, ...] = ()
    prompt: tuple[str, ...] = ()
    response: str | None = None
    min_gap: float | None = None


def export_labels(path: Path, request: ExportRequest, store: Store, observer: Observer) -> Row:
    writing.check_table_path(request.to)
    opened = open_study(path, store, observer)
    writing.refuse_to_overwrite_inputs(opened, request.to)
    setting, rubric = opened.setting, narrowed(opened.setting.rubric, request.criteria)
    every_label = replace(labels_alone(setting), weighting=Weighting(setting.labels), rubric=rubric)
    benches = list(every_label.benches())
    if request.pairs and len(benches) > 1:
        raise InputError(f"Pairs need one --criterion. Name one of: {', '.join(rubric.criteria)}.")
    notes = list(opened.notes)
    if request.pairs:
        rows, how = _pairs(benches[0], setting, request)
        notes.append(how)
        if not rows:
            raise InputError(f"No pair was found. {how} Try another --prompt or --min-gap.")
    elif not (rows := list(_golden(benches, setting))):
        raise InputError(f"There is no label for {', '.join(rubric.criteria)}. Name another.")
    writing.write_table(rows, request.to)
    counts = {
        "labelled": sum(int(bench.humans.labelled.sum()) for bench in benches),
        "rows": len(rows),
        "tied": sum(row.get("source") == "tied" for row in rows),
    }
    return {"format": RESULT_FORMAT, "notes": notes, "file": str(request.to), **counts}


def _golden(benches: Sequence[Bench], setting: Setting) -> Iterator[Row]:
    fields = [
        name for name in (*setting.fields, *setting.study.strata) if name in setting.items.frame
    ]
    items = {
        row.pop("item_id"): row
        for row in exports.decoded(setting.items, list(dict.fromkeys(fields)))
    }
    for bench in benches:
        yield from ({**row, "item": items[row["item_id"]]} for row in exports.golden_rows(bench))


def _pairs(bench: Bench, setting: Setting, request: ExportRequest) -> tuple[list[Row], str]:
    """The pairs, and how they were made: the default fields and direction may be wrong."""
    criterion = bench.criterion
    if not criterion.sides and not has_a_low_end(criterion):
        raise InputError(
            f"{criterion.name} has no better and worse. Name another with --criterion."
        )
    named = criterion.sides or ([request.response] if request.response else setting.fields[-1:])
    responses = [find_field(name, setting.items) for name in named]
    asked = [find_field(name, setting.items) for name in request.prompt]
    asked = asked or [name for name in setting.fields if name not in responses]
    if not responses or not asked:
        raise InputError(
            "Pairs need the text of both. Name its fields with --prompt and --response."
        )
    items = exports.decoded(setting.items, list(dict.fromkeys([*asked, *responses])))
    prompts = [_prompt(item, asked) for item in items]
    if criterion.sides:
        choices = [
            (i, items[i][won], items[i][lost]) for i, won, lost in exports.preferred_sides(bench)
        ]
        chosen = f"the winner of {' and '.join(responses)}"
    else:
        least = request.min_gap or _usual_gap(criterion)
        chosen = f"the {responses[0]} that is higher in {criterion.name} by {least:g} or more"
        gaps = exports.score_gaps(bench, [json.dumps(each) for each in prompts], least)
        choices = [(i, items[i][responses[0]], items[j][responses[0]]) for i, j in gaps]
    rows = [
        {"prompt": prompts[item], "chosen": better or "", "rejected": worse or ""}
        for item, better, worse in choices
        if better != worse
    ]
    return rows, f"The prompt is {', '.join(asked)}. Chosen is {chosen}."


def _usual_gap(criterion: Criterion) -> float:
    """Under one level, two items with the same consensus would make a pair."""
    low, high = criterion.bounds
    step = min((upper - lower for lower, upper in pairwise(criterion.values)), default=0)
    return max(_USUAL_GAP * (high - low), step)


def _prompt(item: Row, fields: Sequence[str]) -> object:
    if len(fields) == 1:
        return item[fields[0]] or ""
    return "\n\n".join(f"{name}: {writing.cell(item[name]) or ''}" for name in fields)
