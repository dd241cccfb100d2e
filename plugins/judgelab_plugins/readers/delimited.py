"""CSV and its relatives, as spreadsheets and people write them."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TextIO

import polars as pl

from judgelab.sdk import ROW, InputError, Sheet, Source, limits, unguarded
from judgelab_plugins.readers import grid
from judgelab_plugins.readers.grid import ROWS_SEARCHED, Header, find_header

CHARACTERS_IN_A_BLOCK = 1_000_000

_DELIMITERS = ",;\t|"
_CHARACTERS_SEARCHED = 500_000
_OWN_EXPORT = {"item_id", "judge", "criterion", "status", "score"}
_QUOTE_IT = "Add the heading, or put quotes around the cell that holds the delimiter."
_SHIFTED = (
    "ends a row with more cells than there are headings. Remove the last delimiter, "
    "or put quotes around the cell that holds one."
)


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    spaced: bool
    """Whether spaces after the delimiter are padding."""


class _ShiftedRows:
    """An unquoted delimiter pushes a row's cells along, unseen if its last cell was empty."""

    def __init__(self, width: int, place: str) -> None:
        self._width, self._place = width, place
        self._last_may_be_empty = False
        self._longer = pl.DataFrame()

    def refuse(self, body: pl.DataFrame) -> None:
        """The row that shows another to be shifted may be in any batch."""
        if not self._width:
            return
        last = str(self._width - 1)
        longer = pl.col(grid.BEYOND).is_not_null() if grid.BEYOND in body else pl.lit(False)
        has_text = pl.any_horizontal(grid.filled(str(position)) for position in range(self._width))
        self._last_may_be_empty = self._last_may_be_empty or (
            not body.filter(~longer & ~grid.filled(last)).filter(has_text).is_empty()
        )
        found = body.filter(longer).filter(grid.filled(last)).select(ROW, last)
        earlier = self._longer.head(grid.ROWS_STREAMED)  # every row may end with a delimiter
        self._longer = pl.concat([earlier, found], how="diagonal")
        if self._last_may_be_empty:
            grid.refuse_rows(self._longer, self._place, _SHIFTED)


def read(source: Source) -> list[Sheet]:
    return [source.once(_sheet)]


def headings(source: Source) -> list[str]:
    return [name for name in source.once(_layout)[1].headings if name]


def stream(source: Source) -> Iterator[Sheet]:
    dialect, header = source.once(_layout)
    width = len(header.headings)
    shifts = _ShiftedRows(width, source.name)
    waiting: list[pl.DataFrame] = []
    for frame in _body(source, dialect, header):
        waiting.append(frame)
        is_long = sum(map(len, waiting)) >= grid.ROWS_STREAMED * 3 // 4  # blocks fill up the rest
        if is_long or sum(each.estimated_size() for each in waiting) >= grid.BYTES_STREAMED:
            yield _checked(grid.stacked(waiting, width), header, shifts, source)
            waiting = []
    yield _checked(grid.stacked(waiting, width), header, shifts, source)


def _sheet(source: Source) -> Sheet:
    dialect, header = source.once(_layout)
    body = grid.stacked(_body(source, dialect, header), len(header.headings))
    shifts = _ShiftedRows(len(header.headings), source.name) if grid.BEYOND in body else None
    return _checked(body, header, shifts, source)


def _body(source: Source, dialect: _Dialect, header: Header) -> Iterator[pl.DataFrame]:
    # Line ends inside cells are normalised, so that a file saved on Windows gives the same prompts.
    newline = "" if _OWN_EXPORT.issubset(header.headings) else None
    with source.path.open(encoding=source.encoding, newline=newline) as file:
        yield from _blocks(file, dialect, header, source.name)


def _checked(
    body: pl.DataFrame, header: Header, shifts: _ShiftedRows | None, source: Source
) -> Sheet:
    problem = f"is in a column without a heading. {_QUOTE_IT}"
    grid.refuse_rows(grid.unheaded_cells(body, header), source.name, problem)
    if shifts:
        shifts.refuse(body)
    sheet = grid.headed(body, header, source.name)
    is_ours = _OWN_EXPORT.issubset(header.headings)
    return replace(sheet, frame=unguarded(sheet.frame)) if is_ours else sheet


def _layout(source: Source) -> tuple[_Dialect, Header]:
    """The delimiter under which the file has an id's heading, and then the most headings."""
    csv.field_size_limit(limits.CHARACTERS.most)
    with source.path.open(encoding=source.encoding) as file:
        head = file.read(_CHARACTERS_SEARCHED)
    _refuse_what_is_no_table(head, source)
    layouts = [_layout_under(delimiter, head, source) for delimiter in _DELIMITERS]
    return max(layouts, key=lambda each: (each[1].has_id, len(each[1].headings)))


def _refuse_what_is_no_table(head: str, source: Source) -> None:
    if "\0" in head.partition("\n")[0]:
        raise UnicodeError  # UTF-16 without its mark decodes as UTF-8, with a NUL in every pair
    if head.lstrip().startswith("```"):
        raise InputError(f"{source.name}: begins with a code fence. Remove the lines with ```.")
    if head.lstrip().lower().startswith(("<!doctype html", "<html")):
        raise InputError(f"{source.name}: is a web page, not a table. Use its download instead.")


def _layout_under(delimiter: str, head: str, source: Source) -> tuple[_Dialect, Header]:
    rows = _first_rows(head, _Dialect(delimiter, spaced=True))
    header = find_header([row[: limits.COLUMNS.most + 1] for row in rows], source)
    # Spaces after the delimiter are padding only if the headings have them: code begins with some.
    tight = _first_rows(head, _Dialect(delimiter, spaced=False))[header.last_row - 1 :]
    spaced = bool(tight) and any(cell.startswith(" ") for cell in tight[0][1:])
    return _Dialect(delimiter, spaced=spaced), header


def _first_rows(head: str, dialect: _Dialect) -> list[list[str]]:
    reader = csv.reader(
        io.StringIO(head), delimiter=dialect.delimiter, skipinitialspace=dialect.spaced
    )
    with suppress(csv.Error):
        return list(islice(reader, ROWS_SEARCHED))
    return []


def _blocks(file: TextIO, dialect: _Dialect, header: Header, place: str) -> Iterator[pl.DataFrame]:
    """Rows are numbered as a spreadsheet shows them: a cell of several lines is in one row."""
    done, width, lines = header.last_row, len(header.headings), _lines(file, place)
    grid.check_size(done, width, place)
    titles = csv.reader(lines, delimiter=dialect.delimiter, skipinitialspace=True)
    list(islice(titles, done))
    while block := _whole_rows(file, lines):
        grid.check_size(done + block.count("\n") * ('"' not in block), width, place)
        if (frame := _strictly_parsed(block, dialect, width)) is None:
            rows = _numbered_rows(block, lines, dialect, done, place)
            frame = pl.concat(grid.batches(rows, width, place))
        else:
            frame = frame.with_columns(pl.int_range(done + 1, done + 1 + frame.height).alias(ROW))
        done += frame.height
        grid.check_size(done, width, place)
        yield frame


def _lines(file: TextIO, place: str) -> Iterator[str]:
    while line := file.readline(limits.CHARACTERS.most + 1):
        limits.CHARACTERS.check(len(line), place)
        yield line


def _whole_rows(file: TextIO, lines: Iterator[str]) -> str:
    """A block that ends with a line, and outside quotes unless one is stray."""
    parts = [file.read(CHARACTERS_IN_A_BLOCK)]
    quotes, added = parts[0].count('"'), 0
    for line in lines:
        parts.append(line)
        quotes, added = quotes + line.count('"'), added + len(line)
        if quotes % 2 == 0 or added > CHARACTERS_IN_A_BLOCK:
            break
    return "".join(parts)


def _strictly_parsed(block: str, dialect: _Dialect, width: int) -> pl.DataFrame | None:
    """None unless polars is sure to read the block as the csv module would.

    polars refuses a stray quote and names no row, so it cannot serve alone. It earns its place by
    speed: a million labels take 0.4 s of CPU with it, and 2.5 s by the csv module alone.
    """
    too_many_cells = block.count("\n") * width > limits.CELLS.most
    if dialect.spaced or not width or too_many_cells or "\r" in block:
        return None
    delimiter, schema = dialect.delimiter, grid.positional_schema(width)
    cell = f'(?:"(?:[^"]|"")*"|[^"{delimiter}\n]*)'
    regular = rf"\A{cell}(?:[{delimiter}\n]{cell})*\z"
    if '"' in block and not pl.Series([block]).str.contains(regular).item():
        return None
    # A header of our own, as polars sizes the table by its first line and sniffs its first bytes.
    text = "".join([delimiter.join(schema), "\n", block, "" if block.endswith("\n") else "\n"])
    try:
        return pl.read_csv(text.encode(), separator=delimiter, schema=schema)
    except pl.exceptions.PolarsError:
        return None


def _numbered_rows(
    block: str, later_lines: Iterator[str], dialect: _Dialect, done: int, place: str
) -> Iterator[tuple[int, list[str]]]:
    """The block's rows. After a stray quote, the last of them may run on past its end."""
    number, text = done, io.StringIO(block, newline="")
    lines = chain(text, later_lines)
    try:
        rows = csv.reader(
            lines, delimiter=dialect.delimiter, skipinitialspace=dialect.spaced, strict=True
        )
        for number, cells in enumerate(rows, start=done + 1):
            yield number, cells
            if text.tell() == len(block):
                return
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.CHARACTERS.error(f"{place}, row {number + 1}") from error
        raise InputError(
            f"{place}, row {number + 1}: a quoted cell is malformed ({error}). "
            'End it with ", and write a quote inside it as "".'
        ) from error
