"""The quick path for JSON Lines in which every line has the same keys and plain values."""

import re

import polars as pl

from judgelab.sdk import ROW, Source, limits
from judgelab_plugins.readers import json_values
from judgelab_plugins.readers.grid import check_size

_CHARACTERS_IN_A_BLOCK = 4_000_000
_MOST_KEYS = 30
# Only what polars and the json module are sure to read alike: no surrogates, no long numbers.
_TEXT = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})*"'
_NUMBER = r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?"
_PLAIN_KEY = re.compile(r"[A-Za-z0-9_ ]+")


def flat_lines(source: Source) -> pl.DataFrame | None:
    """None for any other file, which the json module then reads and finds the faults of."""
    first = json_values.first_value(source)
    if not _is_flat(first):
        return None
    schema = {key: pl.String if isinstance(v, str) else pl.Float64 for key, v in first.items()}
    pairs = ", ?".join(
        f'"{key}": ?(?:{_TEXT if kind is pl.String else _NUMBER}|null)'
        for key, kind in schema.items()
    )
    frames, rows = [], 0
    with source.path.open(encoding=source.encoding) as file:
        while block := file.read(_CHARACTERS_IN_A_BLOCK) + file.readline(limits.CHARACTERS.most):
            if not pl.Series([block]).str.contains(rf"\A(?:\{{{pairs}\}}(?:\n|\z))+\z").item():
                return None
            frames.append(pl.read_ndjson(block.encode(), schema=schema))
            rows += frames[-1].height
            check_size(rows, len(schema), source.name)
    return pl.concat(frames).with_row_index(ROW, offset=1)


def _is_flat(record: object) -> bool:
    return (
        isinstance(record, dict)
        and 0 < len(record) <= _MOST_KEYS
        and all(_PLAIN_KEY.fullmatch(key) and key != ROW for key in record)
        and all(type(value) in (str, int, float) for value in record.values())
    )
