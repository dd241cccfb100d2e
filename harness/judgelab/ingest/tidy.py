"""Makes every reader's output alike: known headings, text cells, no empty rows."""

import json
import math
from collections.abc import Iterable

import polars as pl

from judgelab.model.errors import InputError, quoted
from judgelab.model.names import ROW, plain_name
from judgelab.model.rubric import spell_number

VERSION = 1
"""Part of each cached set's id. Raise it when the same file would be tidied differently."""

REQUIRED = {
    "items": ("item_id",),
    "labels": ("item_id", "criterion", "score"),
    "judgments": ("item_id", "criterion", "score"),
}
OPTIONAL = {
    "items": (),
    "labels": ("rater", "round", "role", "rubric_version", "note"),
    "judgments": (
        *("judge", "order", "repeat", "status", "expected", "probabilities"),
        *("reasoning", "cost_usd", "latency_s"),
    ),
}


def tidy(
    batches: Iterable[pl.DataFrame], kind: str, file: str
) -> tuple[pl.DataFrame, frozenset[str]]:
    """The rows as text, and the columns whose text is JSON."""
    frame = pl.concat(list(batches) or [pl.DataFrame()], how="diagonal_relaxed")
    if ROW not in frame:
        frame = frame.with_row_index(ROW, offset=1)
    names = _headings([name for name in frame.columns if name != ROW], kind, file)
    structured = frozenset(new for old, new in names.items() if _is_structured(frame[old]))
    columns = [_as_text(frame[old], new in structured).alias(new) for old, new in names.items()]
    text = pl.col(pl.String)
    frame = (
        pl.DataFrame([frame[ROW].cast(pl.Int64), *columns])
        .with_columns(pl.when(text.str.strip_chars() != "").then(text).name.keep())
        .filter(pl.any_horizontal(text.is_not_null()))
    )
    return frame, structured


def _headings(found: list[str], kind: str, file: str) -> dict[str, str]:
    """The name to use for each column that is kept. Items keep them all."""
    known = REQUIRED[kind] + OPTIONAL[kind]
    names = {
        old: plain_name(old) if plain_name(old) in known else old.strip()
        for old in found
        if plain_name(old) in known or kind == "items"
    }
    new = list(names.values())
    if repeated := next((name for name in new if new.count(name) > 1), None):
        raise InputError(f"{file}: two columns are headed {quoted(repeated)}. Rename one.")
    has = ", ".join(map(quoted, found[:12])) or "none"
    if missing := [name for name in REQUIRED[kind] if name not in new]:
        raise InputError(
            *(
                f"{file}: has no column {name} (it has {has}). Add or rename one."
                for name in missing
            )
        )
    return names


def _is_structured(column: pl.Series) -> bool:
    if column.dtype == pl.Object:
        return any(isinstance(value, list | dict) for value in column.to_list())
    return column.dtype.is_nested()


def _as_text(column: pl.Series, structured: bool) -> pl.Series:
    if structured or column.dtype == pl.Object:
        spell = _json_text if structured else _plain_text
        return pl.Series([spell(value) for value in column.to_list()], dtype=pl.String)
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def _json_text(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False, default=str)


def _plain_text(value: object) -> str | None:
    if isinstance(value, float):
        return None if math.isnan(value) else spell_number(value)
    return value if isinstance(value, str) else _json_text(value)
