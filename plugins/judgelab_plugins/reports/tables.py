"""A run as data: JSON, CSV and Parquet."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

from judgelab.sdk import Result, guarded

if TYPE_CHECKING:
    import polars as pl

_ROWS_AT_ONCE = 200_000


def write_result(result: Result, path: Path) -> None:
    path.write_text(json.dumps(result.document, allow_nan=False) + "\n", encoding="utf-8")


def write_judgments(result: Result, path: Path) -> None:
    _write_csv(result.judgments, path)


def write_csv_tables(result: Result, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, table in result.tables().items():
        nested = (_as_json(column) for column in table if column.dtype.is_nested())
        _write_csv(table.with_columns(nested), folder / f"{name}.csv")


def write_parquet_tables(result: Result, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, table in result.tables().items():
        table.write_parquet(folder / f"{name}.parquet")


def _write_csv(table: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        table.clear().write_csv(file)
        for rows in table.iter_slices(_ROWS_AT_ONCE):
            guarded(rows).write_csv(file, include_header=False)


def _as_json(column: pl.Series) -> pl.Series:
    import polars as pl

    cells = [json.dumps(cell, ensure_ascii=False) for cell in column.to_list()]
    return pl.Series(column.name, cells, pl.String)
