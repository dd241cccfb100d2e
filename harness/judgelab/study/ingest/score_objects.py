"""Scores in objects, such as `"ratings": {"ana": 4}`, as columns such as `ratings.ana`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import polars as pl

from judgelab.model import limits
from judgelab.model.cells import plain_text
from judgelab.model.names import squashed
from judgelab.sdk.file_entries import FileEntry
from judgelab.study.ingest import vocabulary
from judgelab.study.ingest.contents import are_levels, are_steps
from judgelab.study.ingest.headings import parse_heading
from judgelab.study.ingest.rating_lists import one_by_one
from judgelab.study.ingest.sheets import FileSheet, some_cells
from judgelab.study.ingest.spellings import family

_WHO = vocabulary.RATER_HEADINGS | vocabulary.JUDGE_HEADINGS | {"user", "userid", "username"}
_OBJECT = re.compile(r'\[?\s*\{\s*"\d*[^\d"]')


def with_all_spread(sheet: FileSheet) -> FileSheet:
    """Each column of objects that seems to hold scores gives way to a column for each key."""
    return _spread(sheet, [name for name in _of_objects(sheet) if _holds_scores(sheet, name)])


def with_wanted_spread(sheet: FileSheet, *, for_scores: bool) -> FileSheet:
    """Those whose keys the entry names. Unasked, only where the sheet has no other scores."""
    if not (objects := _of_objects(sheet)):
        return sheet
    paths = [path for path in _names_in(sheet.entry) if path not in sheet.frame]
    if named := [name for name in objects if any(p.startswith(f"{name}.") for p in paths)]:
        return _spread(sheet, named)
    is_said = getattr(sheet.entry, "scores", ()) or "score" in sheet.entry.columns
    plain = (name for name in sheet.headings if name not in objects)
    if not for_scores or is_said or any(_may_be_scores(sheet, name) for name in plain):
        return sheet
    return with_all_spread(sheet)


def hides_ratings(sheet: FileSheet, name: str) -> bool:
    """Whether a column of objects, such as `meta`, has ratings among its other keys."""
    objects = [cell for cell in some_cells(sheet, name) if cell.startswith("{")]
    return any(
        _is_named_for_scores(path) and are_steps(one_by_one(cells.values()))
        for path, cells in _columns_of("", objects).items()
    )


def _names_in(entry: FileEntry) -> list[str]:
    listed = (getattr(entry, key, ()) for key in ("scores", "adjudicators", "notes", "ignore"))
    return [*entry.columns.values(), *(name for names in listed for name in names)]


def _of_objects(sheet: FileSheet) -> list[str]:
    """A tool's export says itself which data are scores. Keys that are numbers name parts."""
    return [
        name
        for name in (() if sheet.table else sheet.headings)
        if name not in sheet.entry.ignore and any(map(_OBJECT.match, _first_cells(sheet, name)))
    ]


def _first_cells(sheet: FileSheet, name: str) -> list[str]:
    column = sheet.column(name)
    return (column.drop_nulls() if column.has_nulls() else column)[:100].to_list()


def _is_named_for_scores(name: str) -> bool:
    heading = parse_heading(name, {})
    is_a_persons = heading.names_a_human and not heading.has(vocabulary.REFERENCE)
    return heading.says_score or heading.names_a_quality or is_a_persons


def _may_be_scores(sheet: FileSheet, name: str) -> bool:
    cells = some_cells(sheet, name)
    is_an_id = parse_heading(name, {}).has(vocabulary.BOOKKEEPING)
    return not is_an_id and bool(family(cells) or _is_named_for_scores(name))


def _holds_scores(sheet: FileSheet, name: str) -> bool:
    if not (_is_named_for_scores(name) or parse_heading(name, {}).names_a_machine):
        return False
    columns = _columns_of(name, some_cells(sheet, name))
    has_content = any(parse_heading(path, {}).has(vocabulary.CONTENT) for path in columns)
    if has_content and not _is_named_for_scores(name):  # a model's output, which is to be judged
        return False
    return any(
        _is_named_for_scores(path) and are_levels(one_by_one(cells.values()))
        for path, cells in columns.items()
    )


def _spread(sheet: FileSheet, names: list[str]) -> FileSheet:
    if not names:
        return sheet
    series, height = [], sheet.frame.height
    for column in sheet.frame:
        if column.name not in names:
            series.append(column)
            continue
        columns = _columns_of(column.name, column.to_list())
        limits.COLUMNS.check(len(columns), sheet.place)
        limits.CELLS.check(len(columns) * height, sheet.place)
        empty = pl.repeat(None, height, dtype=pl.String, eager=True)
        series += [
            empty.alias(path).scatter(list(cells), list(cells.values()))
            for path, cells in columns.items()
            if path == column.name or path not in sheet.frame
        ]
    spread = replace(sheet.sheet, frame=pl.DataFrame(series))
    return replace(sheet, sheet=spread, spread=frozenset(names))


def _columns_of(name: str, cells: list[Any]) -> dict[str, dict[int, str]]:
    """By path and row. Several values under one path make a list, as of anonymous raters."""
    found: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row, cell in enumerate(cells):
        try:
            value = cell and json.loads(cell)
        except ValueError:
            value = cell
        for path, leaf in _leaves(name, value):
            found[path][row].append(leaf)
    return {
        path: {row: each[0] if len(each) == 1 else json.dumps(each) for row, each in rows.items()}
        for path, rows in found.items()
    }


def _leaves(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for each in value:
            yield from _leaves(path, each)
    elif isinstance(value, dict):
        who = _key_of_the_name(value)
        path = path if who is None else f"{path}.{value[who]}"
        for key in (key for key in value if key != who):
            yield from _leaves(f"{path}.{key}", value[key])
    elif text := plain_text(value):
        yield path, text


def _key_of_the_name(value: dict[str, Any]) -> str | None:
    """`rater` in `{"rater": 4, "score": 5}`, but not in `{"rater": 4, "judge": 5}`."""
    key = next((k for k in value if squashed(k) in _WHO and isinstance(value[k], str | int)), None)
    return key if key and not all(map(_names_a_scorer, value)) else None


@lru_cache
def _names_a_scorer(key: str) -> bool:
    heading = parse_heading(key, {})
    return heading.names_a_human or heading.names_a_machine
