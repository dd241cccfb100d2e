"""Makes every reader's output alike: text cells, null for an empty one, and no empty rows."""

import json
from collections.abc import Collection, Iterable
from dataclasses import replace

import polars as pl

from judgelab.model import limits
from judgelab.model.cells import plain_text
from judgelab.model.errors import InputError, quoted
from judgelab.model.names import ROW
from judgelab.sdk import Sheet

VERSION = 3
"""Part of each cached set's id. Raise it when the same file would be tidied differently."""

_NESTED = (list, dict)  # `list | dict` would be built anew for each of millions of values


def tidy(
    given: Iterable[Sheet | pl.DataFrame], file: str, structured: Collection[str] = ()
) -> list[Sheet]:
    """`structured` are the columns that hold lists or objects in other batches of the file."""
    given = list(given)
    sheets = [each for each in given if isinstance(each, Sheet)]
    if batches := [each for each in given if isinstance(each, pl.DataFrame)]:
        sheets.append(Sheet(frame=pl.concat(batches, how="diagonal_relaxed")))
    return [_tidied(sheet, file, structured) for sheet in sheets]


def _tidied(sheet: Sheet, file: str, known: Collection[str]) -> Sheet:
    frame = sheet.frame
    structured = frozenset([*known, *(c.name.strip() for c in frame if _is_structured(c))])
    limits.COLUMNS.check(frame.width - (ROW in frame), file)
    numbers = frame[ROW] if ROW in frame else pl.int_range(1, frame.height + 1, eager=True)
    columns: dict[str, pl.Series] = {}
    for column in frame.drop(ROW, strict=False):
        if (name := column.name.strip()) in columns:
            raise InputError(f"{file}: two columns are headed {quoted(name)}. Rename one.")
        columns[name] = _with_nulls(
            _as_json(column, file) if name in structured else _as_text(column)
        )
        _check_lengths(columns[name], numbers, file)
    frame = pl.DataFrame({ROW: numbers.cast(pl.Int64), **columns})
    if all(column.has_nulls() for column in columns.values()):
        frame = frame.filter(pl.any_horizontal(False, pl.col(pl.String).is_not_null()))
    return replace(sheet, frame=frame, structured=structured)


def _with_nulls(column: pl.Series) -> pl.Series:
    if str(column.min()) >= "!" and str(column.max()) < "~":
        return column  # every cell begins with visible ASCII, which is far quicker to tell
    blank = ~column.str.contains(r"\S")
    return column.set(blank.fill_null(False), None) if blank.any() else column


def _check_lengths(column: pl.Series, numbers: pl.Series, file: str) -> None:
    # Bytes are free to count, and characters are never more.
    for index in (column.str.len_bytes() > limits.CHARACTERS.most).arg_true():
        limits.CHARACTERS.check(len(column[index]), f"{file}, row {numbers[index]}")


def _is_structured(column: pl.Series) -> bool:
    if column.dtype == pl.Object:
        return any(isinstance(value, _NESTED) for value in column.to_list())
    return column.dtype.is_nested()


def _as_json(column: pl.Series, file: str) -> pl.Series:
    return _text_series([_json_text(value, file) for value in column.to_list()])


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Object, pl.Duration, pl.Binary):
        return _text_series([plain_text(value) for value in column.to_list()])
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def _text_series(cells: list[str | None]) -> pl.Series:
    try:
        return pl.Series(cells, dtype=pl.String)
    except UnicodeEncodeError:  # JSON can spell half an emoji, as in a reply that was cut short
        whole = [
            c and c.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for c in cells
        ]
        return pl.Series(whole, dtype=pl.String)


def _json_text(value: object, file: str) -> str | None:
    if value is None or value != value:
        return None
    layer = [value]
    for _ in range(limits.NESTING.most + 1):
        nested = [each for each in layer if isinstance(each, _NESTED)]
        if not nested:
            return json.dumps(value, ensure_ascii=False, default=plain_text)
        layer = [x for each in nested for x in (each.values() if isinstance(each, dict) else each)]
    raise limits.NESTING.error(file)
