"""The built-in file formats."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from judgelab.sdk import Reader, Source, hookimpl

if TYPE_CHECKING:
    import polars as pl


@hookimpl
def judgelab_readers() -> list[Reader]:
    return [
        Reader(
            name="csv",
            summary="Cells parted by commas, semicolons or tabs.",
            suffixes=(".csv", ".tsv"),
            read=partial(_read_with, "delimited"),
        ),
        Reader(
            name="jsonl",
            summary="One JSON object on each line.",
            suffixes=(".jsonl", ".ndjson"),
            read=partial(_read_with, "json_lines"),
        ),
        Reader(
            name="parquet",
            summary="Apache Parquet.",
            suffixes=(".parquet",),
            read=partial(_read_with, "parquet"),
        ),
    ]


def _read_with(module: str, source: Source) -> Iterable[pl.DataFrame]:
    """Imports the reader on use, as each needs polars."""
    yield from import_module(f"{__name__}.{module}").read(source)
