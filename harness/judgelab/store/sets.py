"""Parsed files, kept by content hash."""

import io
import json
from dataclasses import dataclass

import polars as pl

from judgelab.sdk import Sheet
from judgelab.store.database import Connection, now

_LISTS = ("notes", "metadata", "maybe_people")


@dataclass(frozen=True, kw_only=True)
class ParsedSet:
    """One file's tables as text. Nothing of a rubric, or of a table's shape, is in them."""

    set_id: str
    format: str
    sheets: list[Sheet]


def load_set(connection: Connection, set_id: str) -> ParsedSet | None:
    if not (found := _format_of(connection, set_id)):
        return None
    sql = "SELECT about, cells FROM set_sheets WHERE set_id = ? ORDER BY position"
    sheets = [_sheet(about, cells) for about, cells in connection.execute(sql, [set_id]).fetchall()]
    return ParsedSet(set_id=set_id, format=found, sheets=sheets)


def save_set(connection: Connection, parsed: ParsedSet, source: str) -> None:
    if _format_of(connection, parsed.set_id):
        return  # another process stored it meanwhile
    about = [parsed.set_id, source, parsed.format, now()]
    connection.execute("INSERT INTO sets VALUES (?, ?, ?, ?)", about)
    for position, sheet in enumerate(parsed.sheets):
        cells = io.BytesIO()
        sheet.frame.write_parquet(cells, compression_level=1, statistics=False)
        entry = [parsed.set_id, position, _about(sheet), cells.getvalue()]
        connection.execute("INSERT INTO set_sheets VALUES (?, ?, ?, ?)", entry)


def _format_of(connection: Connection, set_id: str) -> str | None:
    found = connection.execute("SELECT format FROM sets WHERE set_id = ?", [set_id]).fetchall()
    return found[0][0] if found else None


def _about(sheet: Sheet) -> str:
    about = {name: getattr(sheet, name) for name in ("name", "table", "criteria", "notes")}
    about |= {name: listed for name in _LISTS if (listed := getattr(sheet, name))}
    return json.dumps({**about, "structured": sorted(sheet.structured)})


def _sheet(about_json: str, cells: bytes) -> Sheet:
    about = json.loads(about_json)
    about |= {name: tuple(about.get(name, ())) for name in _LISTS}
    about["structured"] = frozenset(about["structured"])
    return Sheet(frame=pl.read_parquet(cells), **about)
