"""Parsed files, kept by content hash."""

import polars as pl

from judgelab.model.names import ROW
from judgelab.model.tables import ParsedSet
from judgelab.store.database import Connection, append, now, query

_ROWS_AT_ONCE = 500_000


def load_set(connection: Connection, set_id: str) -> ParsedSet | None:
    found = query(connection, "SELECT kind, columns, structured FROM sets WHERE set_id = ?", set_id)
    if found.is_empty():
        return None
    kind, columns, structured = found.row(0)
    stored = ["item_id", "fields"] if kind == "items" else columns
    names = ", ".join(f'"{name}"' for name in stored)  # ours, never a user's heading
    sql = f"SELECT source_row, {names} FROM set_{kind} WHERE set_id = ?"
    frame = query(connection, sql, set_id).rename({"source_row": ROW}).sort(ROW)
    if kind == "items":
        frame = _fields_unpacked(frame, [name for name in columns if name != "item_id"])
    frame = frame.select(ROW, *(frame[name] for name in columns))
    return ParsedSet(set_id=set_id, kind=kind, frame=frame, structured=frozenset(structured))


def save_set(connection: Connection, parsed: ParsedSet, source: str) -> None:
    columns = [name for name in parsed.frame.columns if name != ROW]
    entry = [parsed.set_id, parsed.kind, source, columns, sorted(parsed.structured), now()]
    sql = "INSERT OR IGNORE INTO sets VALUES (?, ?, ?, ?, ?, ?) RETURNING set_id"
    if not connection.execute(sql, entry).fetchall():
        return  # another process stored it meanwhile
    frame = _fields_packed(parsed.frame) if parsed.kind == "items" else parsed.frame
    for rows in frame.rename({ROW: "source_row"}).iter_slices(_ROWS_AT_ONCE):
        append(connection, f"set_{parsed.kind}", rows.with_columns(set_id=pl.lit(parsed.set_id)))


def _fields_packed(items: pl.DataFrame) -> pl.DataFrame:
    fields = items.drop(ROW, "item_id")
    packed = fields.to_struct().struct.json_encode() if fields.width else pl.lit("{}")
    return items.select(ROW, "item_id", fields=packed)


def _fields_unpacked(items: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    if not names:
        return items
    fields = items["fields"].str.json_decode(pl.Struct(dict.fromkeys(names, pl.String)))
    return items.drop("fields").hstack(fields.struct.unnest())
