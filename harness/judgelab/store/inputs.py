"""A run's checked items and labels. Runs on the same ones share one copy."""

import polars as pl

from judgelab.model.hashing import hash_frame
from judgelab.model.tables import LABELS, conform
from judgelab.store.database import Connection, append, query


def save_inputs(
    connection: Connection, run_id: str, items: pl.DataFrame, labels: pl.DataFrame
) -> None:
    items_id, labels_id = hash_frame(items), hash_frame(labels)
    if _is_new(connection, "items_id", items_id):
        rows = items.select("item_id", fields=pl.struct(pl.all()).struct.json_encode())
        append(connection, "checked_items", rows, set_id=items_id)
    if _is_new(connection, "labels_id", labels_id):
        append(connection, "checked_labels", labels, set_id=labels_id)
    entry = [run_id, items_id, items.columns, labels_id]
    connection.execute("INSERT INTO run_inputs VALUES (?, ?, ?, ?)", entry)


def load_inputs(connection: Connection, run_id: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Both are empty for a run from before the store kept them."""
    sql = "SELECT items_id, item_columns, labels_id FROM run_inputs WHERE run_id = ?"
    [(items_id, columns, labels_id)] = connection.execute(sql, [run_id]).fetchall() or [
        ("", [], "")
    ]
    fields = query(connection, "SELECT fields FROM checked_items WHERE set_id = ?", items_id)
    shape = pl.Struct(dict.fromkeys(columns or ["item_id"], pl.String))
    labels = query(connection, "SELECT * FROM checked_labels WHERE set_id = ?", labels_id)
    return fields.to_series().str.json_decode(shape).struct.unnest(), conform(labels, LABELS)


def _is_new(connection: Connection, column: str, set_id: str) -> bool:
    sql = f"SELECT 1 FROM run_inputs WHERE {column} = ? LIMIT 1"
    return not connection.execute(sql, [set_id]).fetchall()
