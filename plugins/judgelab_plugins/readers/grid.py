"""Finds the headings in a grid of cells, delimited text or a workbook, and makes it a sheet."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice, takewhile, zip_longest

import polars as pl

from judgelab.sdk import ROW, InputError, Sheet, Source, limits, quoted

Cells = Sequence[str]

ROWS_SEARCHED = 50

BEYOND = "beyond"
"""Null in a row that ends with the header; else its first cell past the end, or empty text."""

ROWS_STREAMED = 20_000
BYTES_STREAMED = 16_000_000

_CELLS_IN_A_BATCH = 200_000
_MOST_ROWS_LISTED = 10


@dataclass(frozen=True, kw_only=True)
class Header:
    headings: list[str]
    last_row: int
    """The number of the row after which the data begin."""
    above: list[Cells]
    """The rows above it that are not empty."""
    has_id: bool


def find_header(rows: Sequence[Cells], source: Source) -> Header:
    if not any(map(_count_filled, rows)):
        return Header(headings=[], last_row=len(rows), above=[], has_id=False)
    first = last = _header_index(rows, source)
    headings = [cell.strip() for cell in rows[first]]
    ids = source.id_headings(headings)
    below = rows[first + 1] if first + 1 < len(rows) else []
    if ids and _continues_below(headings, below, headings.index(ids[0])):
        headings, last = _joined(headings, below, ()), last + 1
    elif first and _repeats(headings) and _count_filled(rows[first - 1]):
        before_groups = takewhile(lambda each: headings.count(each) == 1 or not each, headings)
        headings, first = _joined(rows[first - 1], headings, {*ids, *before_groups}), first - 1
    above = [row for row in rows[:first] if _count_filled(row) and not row[0].startswith("sep=")]
    return Header(headings=headings, last_row=last + 1, above=above, has_id=bool(ids))


def _count_filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _header_index(rows: Sequence[Cells], source: Source) -> int:
    """The first row with the id's heading. A line such as `ID, 12` above the table is narrower."""
    widths = [_count_filled(row) for row in rows]
    counts = Counter(filter(None, widths))
    usual = max(counts, key=lambda width: (counts[width], width))
    wide = [index for index, width in enumerate(widths) if width >= usual]
    with_id = [index for index, row in enumerate(rows) if source.id_headings(row)]
    strictly = replace(source, id_column=source.id_column or "item_id")
    if named := [index for index in with_id if strictly.id_headings(rows[index])]:
        return named[0]
    # Any other word for an id may be a cell of the data, unless only titles stand above it.
    first_wide = next((index for index in wide if widths[index] > 1), wide[0])
    in_reach = [index for index in with_id if index <= first_wide + 1 or widths[index] > usual]
    return max(in_reach, key=lambda index: widths[index], default=first_wide)


def _repeats(headings: Cells) -> bool:
    return any(count > 1 for count in Counter(filter(None, headings)).values())


def _continues_below(headings: Cells, below: Cells, id_position: int) -> bool:
    """Whether these are names of groups, such as raters, with each group's headings beneath."""
    pairs = list(zip_longest(headings, map(str.strip, below), fillvalue=""))
    spanned = _repeats(headings) or any(lower and not upper for upper, lower in pairs[1:])
    return (
        spanned
        and _count_filled(below) > 1
        and pairs[id_position][1] in ("", headings[id_position])
    )


def _joined(groups: Cells, headings: Cells, plain: Container[str]) -> list[str]:
    """A group's name stands over its first column alone, as a merged cell leaves it."""
    pairs = [(up.strip(), low.strip()) for up, low in zip_longest(groups, headings, fillvalue="")]
    uppers = [upper for upper, _ in pairs]
    spread = list(accumulate(uppers, lambda before, upper: upper or before, initial=""))[1:]
    return [
        lower or upper if lower in ("", upper) or lower in plain else f"{group} {lower}".strip()
        for group, (upper, lower) in zip(spread, pairs, strict=True)
    ]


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
    # In one piece, or polars would copy the pieces together for each filter.
    return pl.concat([empty, *frames], how="diagonal", rechunk=True)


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
    # pandas writes an index that is also a column twice, as in Phoenix's spans.
    if any(
        name == names.get("0") and body[at].equals(body["0"]) for at, name in [*names.items()][1:]
    ):
        del names["0"]
    for name, count in Counter([*names.values(), ROW]).items():
        if count > 1:
            raise InputError(f"{place}: two columns are headed {quoted(name)}. Rename one.")
    frame = pl.DataFrame([*(body[old].alias(new) for old, new in names.items()), body[ROW]])
    notes = [f"Rows above the headings, left out: {len(header.above)}."] if header.above else []
    return Sheet(frame=frame, notes=tuple(notes))
