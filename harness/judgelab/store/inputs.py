"""The checked tables of a run or a test side, and the answers given on a test side."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from judgelab.model.hashing import hash_frame, hash_json
from judgelab.model.tables import JUDGMENTS, LABELS, conform
from judgelab.store.database import Connection, Store, append, query

_WORTH_A_THREAD = 200_000  # judgments

_Inputs = tuple[str, list[str], str]
"""The items' set, their columns, and the labels' set."""


@dataclass(frozen=True)
class Snapshot:
    """A study's items at one time, with all that helps to know them again."""

    items: pl.DataFrame
    labels: pl.DataFrame
    fields: tuple[str, ...]
    """What judges may see."""
    groups: tuple[str, ...]
    """The columns of strata and clusters."""


@dataclass(frozen=True)
class RunInputs:
    """Each table is stored under a hash of its content, and so only once."""

    items: pl.DataFrame
    labels: pl.DataFrame
    judgments: pl.DataFrame

    @cached_property
    def ids(self) -> list[str]:
        return [hash_frame(self.items), hash_frame(self.labels), _quick_hash(self.judgments)]


def _quick_hash(frame: pl.DataFrame) -> str:
    """Three times as fast as `hash_frame`, but another release of polars may give another."""
    spelled = frame.lazy().with_columns(pl.col(pl.Categorical).cast(pl.String))
    rows = spelled.select(pl.struct(pl.all()).hash()).collect().to_series().to_numpy()
    return hash_json([frame.columns, pl.__version__, hashlib.sha256(rows.data).hexdigest()])


@contextmanager
def saved_meanwhile(store: Store, inputs: RunInputs) -> Iterator[None]:
    """Gives a large run's tables a head start. If that fails, `save_inputs` will say why."""

    def save() -> None:
        _ = inputs.ids  # before the store is locked
        with store.transaction() as connection:
            _save_tables(connection, inputs)

    with ThreadPoolExecutor(1) as thread:
        if inputs.judgments.height >= _WORTH_A_THREAD:
            thread.submit(save)
        yield


def save_inputs(connection: Connection, run_id: str, inputs: RunInputs) -> None:
    _save_tables(connection, inputs)
    items_id, *others = inputs.ids
    entry = [run_id, items_id, inputs.items.columns, *others]
    connection.execute("INSERT INTO run_inputs VALUES (?, ?, ?, ?, ?)", entry)


def load_inputs(connection: Connection, run_id: str, judge: str | None) -> RunInputs:
    """With one judge's judgments, or all. The first stores kept no items and no labels."""
    sql = "SELECT items_id, item_columns, labels_id, judgments_id FROM run_inputs WHERE run_id = ?"
    [row] = connection.execute(sql, [run_id]).fetchall() or [("", [], "", None)]
    source = "checked_judgments WHERE set_id" if row[3] else "run_judgments WHERE run_id"
    sql = f"FROM {source} = ? AND judge = coalesce(?, judge)"
    judgments = conform(query(connection, sql, row[3] or run_id, judge), JUDGMENTS)
    return RunInputs(*_load_checked(connection, row[:3]), judgments)


def save_test(connection: Connection, test: Snapshot) -> str:
    items_id, labels_id = hash_frame(test.items), hash_frame(test.labels)
    _save_checked(connection, test, items_id, labels_id)
    entry = [items_id, test.items.columns, labels_id, list(test.fields), list(test.groups)]
    sql = "INSERT OR IGNORE INTO test_inputs VALUES (?, ?, ?, ?, ?, ?)"
    connection.execute(sql, [test_id := hash_json(entry), *entry])
    return test_id


def load_test(connection: Connection, test_id: str) -> Snapshot:
    sql = "SELECT * EXCLUDE (test_id) FROM test_inputs WHERE test_id = ?"
    [row] = connection.execute(sql, [test_id]).fetchall()
    return Snapshot(*_load_checked(connection, row[:3]), tuple(row[3]), tuple(row[4]))


def save_answers(connection: Connection, answers: pl.DataFrame, test_id: str) -> None:
    append(connection, "variant_answers", answers, test_id=test_id)


def load_answers(connection: Connection, criteria: list[str]) -> pl.DataFrame:
    sql = "FROM variant_answers WHERE list_contains(?::VARCHAR[], criterion)"
    return query(connection, sql, criteria)


def _save_tables(connection: Connection, inputs: RunInputs) -> None:
    items_id, labels_id, judgments_id = inputs.ids
    _save_checked(connection, inputs, items_id, labels_id)
    _save_once(connection, "checked_judgments", judgments_id, inputs.judgments)


def _save_checked(
    connection: Connection, tables: RunInputs | Snapshot, items_id: str, labels_id: str
) -> None:
    if _is_new(connection, "checked_items", items_id):
        rows = tables.items.select("item_id", fields=pl.struct(pl.all()).struct.json_encode())
        append(connection, "checked_items", rows, set_id=items_id)
    _save_once(connection, "checked_labels", labels_id, tables.labels)


def _save_once(connection: Connection, table: str, set_id: str, rows: pl.DataFrame) -> None:
    if _is_new(connection, table, set_id):
        append(connection, table, rows, set_id=set_id)


def _load_checked(connection: Connection, inputs: _Inputs) -> tuple[pl.DataFrame, pl.DataFrame]:
    items_id, columns, labels_id = inputs
    fields = query(connection, "SELECT fields FROM checked_items WHERE set_id = ?", items_id)
    shape = pl.Struct(dict.fromkeys(columns or ["item_id"], pl.String))
    labels = query(connection, "SELECT * FROM checked_labels WHERE set_id = ?", labels_id)
    return fields.to_series().str.json_decode(shape).struct.unnest(), conform(labels, LABELS)


def _is_new(connection: Connection, table: str, set_id: str) -> bool:
    sql = f"SELECT 1 FROM {table} WHERE set_id = ? LIMIT 1"
    return not connection.execute(sql, [set_id]).fetchall()
