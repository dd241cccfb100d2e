"""CSV and its relatives, as spreadsheets and people write them."""

import csv
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import TextIO

import polars as pl

from judgelab.sdk import ROW, InputError, Source, quoted
from judgelab_plugins.formula_guard import unguarded

_DELIMITERS = ",;\t|"
_ROWS_SEARCHED_FOR_THE_HEADER = 50
_ROWS_IN_A_BATCH = 20_000
_LONGEST_FIELD = 2**27


def read(source: Source) -> Iterator[pl.DataFrame]:
    csv.field_size_limit(_LONGEST_FIELD)
    # Line ends inside cells are normalised too, so a file saved on Windows gives the same prompts.
    with source.path.open(encoding=source.encoding) as file:
        delimiter, header_row = _layout(file, source)
        rows = islice(_numbered_rows(file, delimiter, source), header_row - 1, None)
        _, headings = next(rows, (0, []))
        while True:
            batch = list(islice(rows, _ROWS_IN_A_BATCH))
            frame = _frame(batch, headings, source)
            if delimiter != ",":
                frame = frame.with_columns(_with_decimal_points(frame, source))
            yield unguarded(frame) if source.table == "judgments" else frame
            if len(batch) < _ROWS_IN_A_BATCH:
                return


def _layout(file: TextIO, source: Source) -> tuple[str, int]:
    """The delimiter under which a row has the expected heading, and that row's number."""
    found = []
    for delimiter in _DELIMITERS:
        file.seek(0)
        rows = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        for number, cells in enumerate(islice(rows, _ROWS_SEARCHED_FOR_THE_HEADER), start=1):
            if source.is_header(cells):
                found.append((delimiter, number))
                break
        if found and found[-1][1] == 1:
            break
    file.seek(0)
    return min(found, key=lambda layout: layout[1], default=(",", 1))


def _numbered_rows(file: TextIO, delimiter: str, source: Source) -> Iterator[tuple[int, list[str]]]:
    """Rows are numbered as a spreadsheet shows them: a cell of several lines is in one row."""
    number = 0
    try:
        rows = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        for number, cells in enumerate(rows, start=1):
            yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{source.path.name}, row {number + 1}: a quoted cell is malformed ({error}). "
            'End it with ", and write a quote inside it as "".'
        ) from error


def _frame(batch: list[tuple[int, list[str]]], headings: list[str], source: Source) -> pl.DataFrame:
    numbers = [number for number, _ in batch]
    columns = list(zip_longest(headings, *(cells for _, cells in batch), fillvalue=""))
    named: dict[str, pl.Series] = {}
    for position, (heading, *cells) in enumerate(columns):
        if heading in named:
            raise InputError(
                f"{source.path.name}: two columns are headed {quoted(heading)}. Rename one."
            )
        if heading.strip():
            named[heading] = pl.Series(cells, dtype=pl.String)
        elif position and (stray := next((i for i, c in enumerate(cells) if c.strip()), -1)) >= 0:
            # An unnamed first column is the index that pandas and R write.
            raise InputError(
                f"{source.path.name}, row {numbers[stray]}: {quoted(cells[stray])} is in a column "
                "without a heading. Add the heading, or quote the cell that holds the delimiter."
            )
    return pl.DataFrame({**named, ROW: pl.Series(numbers, dtype=pl.Int64)})


def _with_decimal_points(frame: pl.DataFrame, source: Source) -> list[pl.Expr]:
    """Where the comma parts no cells, it is the decimal mark of the columns that hold numbers."""
    numeric = {"score", "expected", "cost_usd", "latency_s", "probabilities"}
    return [
        pl.col(name).str.replace(r"^(\s*[+-]?\d+),(\d+([eE][+-]?\d+)?\s*)$", "$1.$2")
        for name in frame.columns
        if source.table != "items" and name.strip().lower() in numeric
    ]
