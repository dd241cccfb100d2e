"""Turns the rows under a header into a sheet, for delimited text and workbooks alike."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import polars as pl

from judgelab.sdk import ROW, InputError, Sheet, limits, quoted
from judgelab_plugins.readers.header import Header

BEYOND = "beyond"
"""Null in a row that ends with the header; else its first cell past the end, or empty text."""

ROWS_STREAMED = 20_000

_CELLS_IN_A_BATCH = 200_000
_MOST_ROWS_LISTED = 10


def positional_schema(width: int) -> pl.Schema:
    return pl.Schema({str(position): pl.String() for position in range(width)})


def check_size(rows: int, width: int, place: str) -> None:
    limits.COLUMNS.check(width, place)
    limits.ROWS.check(rows, place)
    limits.CELLS.check(rows * width, place)


def batches(
    rows: Iterable[tuple[int, list[str]]], width: int, place: str
) -> Iterator[pl.DataFrame]:
    """Numbered rows of any length, as frames with a column for each position."""
    rows, padding = iter(rows), [""] * width
    while batch := list(islice(rows, _CELLS_IN_A_BATCH // (width + 1) + 1)):
        check_size(batch[-1][0], width, place)
        even = (cells if len(cells) == width else (cells + padding)[:width] for _, cells in batch)
        frame = pl.DataFrame(list(zip(*even, strict=True)), positional_schema(width), orient="col")
        beyond = [_first_filled(c[width:]) if len(c) > width else None for _, c in batch]
        yield frame.with_columns(
            pl.Series(ROW, [number for number, _ in batch], dtype=pl.Int64),
            pl.Series(BEYOND, beyond, dtype=pl.String),
        )


def _first_filled(cells: list[str]) -> str:
    return next((cell for cell in cells if cell.strip()), "")


def stacked(frames: Iterable[pl.DataFrame], width: int) -> pl.DataFrame:
    empty = pl.Schema({**positional_schema(width), ROW: pl.Int64()}).to_frame()
    return pl.concat([empty, *frames], how="diagonal")


def filled(column: str) -> pl.Expr:
    return pl.col(column).str.contains(r"\S").fill_null(False)


def unheaded_cells(body: pl.DataFrame, header: Header) -> pl.DataFrame:
    """The row and the text of cells that stand under no heading."""
    columns = [str(position) for position, name in enumerate(header.headings) if not name]
    if "0" in columns and body["0"].str.contains(r"^\s*\d*\s*$").all():
        columns.remove("0")  # the index that pandas and R write
    columns += [BEYOND] * (BEYOND in body)
    found = [body.filter(filled(name)).select(ROW, cell=name) for name in columns]
    return pl.concat(found).sort(ROW) if found else pl.DataFrame(schema=[ROW, "cell"])


def refuse_rows(found: pl.DataFrame, place: str, problem: str) -> None:
    """`found` has a row's number and the cell that `problem` is about."""
    listed = found.head(_MOST_ROWS_LISTED).rows()
    problems = [f"{place}, row {number}: {quoted(cell)} {problem}" for number, cell in listed]
    if more := found.height - len(listed):
        problems.append(f"{place}: {more:,} more rows have that problem.")
    if problems:
        raise InputError(*problems)


def headed(body: pl.DataFrame, header: Header, place: str) -> Sheet:
    names = {str(position): name for position, name in enumerate(header.headings) if name}
    for name, count in Counter([*names.values(), ROW]).items():
        if count > 1:
            raise InputError(f"{place}: two columns are headed {quoted(name)}. Rename one.")
    frame = pl.DataFrame([*(body[old].alias(new) for old, new in names.items()), body[ROW]])
    notes = [f"Rows above the headings, left out: {len(header.above)}."] if header.above else []
    return Sheet(frame=frame, notes=tuple(notes))
