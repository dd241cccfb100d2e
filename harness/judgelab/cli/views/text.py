"""The terminal's building blocks. Whatever passes through them stays text."""

import io
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

Document = Mapping[str, Any]

WIDTH = 100
NONE = "-"
_LONGEST_UNBROKEN_CELL = 26
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COLOURS = {
    **dict.fromkeys(["use", "pass"], "green"),
    **dict.fromkeys(["audit", "inconclusive"], "yellow"),
    **dict.fromkeys(["revise", "fail", "weak", "failing"], "red"),
}


def screen() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name that the terminal lacks is no crash
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH
    return console


def plain(text: str) -> str:
    """With the control characters, by which text could steer a terminal, spelled out."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def styled(text: str, style: str = "") -> Text:
    return Text(plain(text), style)


def coloured(word: str) -> Text:
    return styled(word, _COLOURS.get(word, ""))


def table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    """A heading that begins with ">" is aligned right. An empty column is left out."""
    rows = list(rows)
    kept = [i for i, _ in enumerate(headings) if any(row[i] not in (NONE, "") for row in rows)]
    columns = [
        Column(
            styled(headings[i].removeprefix(">")),
            justify="right" if headings[i].startswith(">") else "left",
            overflow="fold",
            no_wrap=all(len(row[i]) <= _LONGEST_UNBROKEN_CELL for row in rows),
        )
        for i in kept
    ]
    grid = Table(*columns, box=None, header_style="dim", pad_edge=False, padding=(0, 1))
    for row in rows:
        grid.add_row(*(styled(cell) if isinstance(cell := row[i], str) else cell for i in kept))
    return grid


def labelled(lines: Iterable[tuple[str, str]]) -> Table:
    """Sentences, each beside a short label."""
    grid = Table.grid(
        Column(style="bold", overflow="fold"), Column(overflow="fold"), padding=(0, 2)
    )
    for label, sentence in lines:
        grid.add_row(styled(label), styled(sentence))
    return grid


def under_one_label(label: str, sentences: Iterable[str]) -> list[tuple[str, str]]:
    return [("" if index else label, sentence) for index, sentence in enumerate(sentences)]


def number(value: float | None, *, signed: bool = False, digits: int = 2) -> str:
    if value is None:
        return NONE
    if abs(value) >= 1e6:
        return f"{value:{'+' if signed else ''}.3g}"
    return f"{round(value, digits) + 0.0:{'+' if signed else ''}.{digits}f}"


def interval(row: Document, key: str = "value", *, signed: bool = False, digits: int = 2) -> str:
    """A value with its limits. A tilde marks an interval from under ten units."""
    if row["low"] is not None and 0 < (size := max(abs(row["low"]), abs(row["high"]))) < 0.05:
        digits = min(max(digits, 1 - math.floor(math.log10(size))), 8)  # a scale of tiny numbers
    value = number(row[key], signed=signed, digits=digits)
    if row["low"] is None:
        return value
    low, high = (number(row[limit], digits=digits) for limit in ("low", "high"))
    return f"{value} {'~' if row.get('rough') else ''}[{low}, {high}]"


def whole(count: int | None) -> str:
    return NONE if count is None else f"{count:,}"


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return NONE
    return f"{share if share in (0, 1) else min(max(share, 0.01), 0.99):.0%}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return NONE
    if 0 < amount < 0.0001:
        return "< $0.0001"
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


def p_value(p: float | None) -> str:
    return NONE if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def where(rows: Iterable[Document], **wanted: object) -> list[Document]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]
