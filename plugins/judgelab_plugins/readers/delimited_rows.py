"""The rows of delimited text: by polars where a block follows RFC 4180, else by the csv module.

polars is many times quicker, but refuses or misreads stray quotes and cannot name a ragged row.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

import polars as pl

from judgelab.sdk import ROW, InputError, limits
from judgelab_plugins.readers import grid
from judgelab_plugins.readers.header import Header

CHARACTERS_IN_A_BLOCK = 1_000_000


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    spaced: bool
    """Whether spaces after the delimiter are padding."""


def body_frames(
    file: TextIO, dialect: Dialect, header: Header, place: str
) -> Iterator[pl.DataFrame]:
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


def _strictly_parsed(block: str, dialect: Dialect, width: int) -> pl.DataFrame | None:
    """None unless polars is sure to read the block as the csv module would."""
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
    block: str, later_lines: Iterator[str], dialect: Dialect, done: int, place: str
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
