"""Finds the headings in the first rows of a grid, under whatever people put above them."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile, zip_longest

from judgelab.sdk import Source

Cells = Sequence[str]

ROWS_SEARCHED = 50


@dataclass(frozen=True, kw_only=True)
class Header:
    headings: list[str]
    last_row: int
    """The number of the row after which the data begin."""
    above: list[Cells]
    """The rows above it that are not empty."""
    has_id: bool


def find_header(rows: Sequence[Cells], source: Source) -> Header:
    if not any(map(_filled, rows)):
        return Header(headings=[], last_row=len(rows), above=[], has_id=False)
    first = last = _header_index(rows, source)
    headings = [cell.strip() for cell in rows[first]]
    ids = source.id_headings(headings)
    below = rows[first + 1] if first + 1 < len(rows) else []
    if ids and _continues_below(headings, below, headings.index(ids[0])):
        headings, last = _joined(headings, below, ()), last + 1
    elif first and _repeats(headings) and _filled(rows[first - 1]):
        before_groups = takewhile(lambda each: headings.count(each) == 1 or not each, headings)
        headings, first = _joined(rows[first - 1], headings, {*ids, *before_groups}), first - 1
    above = [row for row in rows[:first] if _filled(row) and not row[0].startswith("sep=")]
    return Header(headings=headings, last_row=last + 1, above=above, has_id=bool(ids))


def _filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _header_index(rows: Sequence[Cells], source: Source) -> int:
    """The first row with the id's heading. A line such as `ID, 12` above the table is narrower."""
    widths = [_filled(row) for row in rows]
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
    return spanned and _filled(below) > 1 and pairs[id_position][1] in ("", headings[id_position])


def _joined(groups: Cells, headings: Cells, plain: Container[str]) -> list[str]:
    """A group's name stands over its first column alone, as a merged cell leaves it."""
    pairs = [(up.strip(), low.strip()) for up, low in zip_longest(groups, headings, fillvalue="")]
    uppers = [upper for upper, _ in pairs]
    spread = list(accumulate(uppers, lambda before, upper: upper or before, initial=""))[1:]
    return [
        lower or upper if lower in ("", upper) or lower in plain else f"{group} {lower}".strip()
        for group, (upper, lower) in zip(spread, pairs, strict=True)
    ]
