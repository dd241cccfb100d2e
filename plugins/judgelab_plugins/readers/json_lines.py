"""JSON Lines. Values stay Python objects, as a field's type may differ from line to line."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from judgelab.sdk import ROW, InputError, Source


def read(source: Source) -> Iterator[pl.DataFrame]:
    with source.path.open(encoding=source.encoding) as file:
        records = {
            number: _record(line, f"{source.path.name}, row {number}")
            for number, line in enumerate(file, start=1)
            if line.strip()
        }
    names = dict.fromkeys(name for record in records.values() for name in record)
    columns = [
        pl.Series(name, [record.get(name) for record in records.values()], dtype=pl.Object)
        for name in names
    ]
    yield pl.DataFrame([*columns, pl.Series(ROW, list(records), dtype=pl.Int64)])


def _record(line: str, place: str) -> dict[str, Any]:
    remedy = "Put one whole JSON object on each line."
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: is not valid JSON ({error}). {remedy}") from error
    if not isinstance(record, dict):
        raise InputError(f"{place}: is not a JSON object. {remedy}")
    return record
