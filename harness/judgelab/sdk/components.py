"""Consensus rules, readers, reports and shipped files, as plugins announce them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from judgelab.model.component import Component
from judgelab.model.names import plain_name
from judgelab.model.result import Result
from judgelab.stats.ratings import Consensus, Ratings

if TYPE_CHECKING:
    import polars as pl

TableKind = Literal["items", "labels", "judgments"]


@dataclass(frozen=True, kw_only=True)
class ConsensusRule(Component):
    compute: Callable[[Ratings], Consensus]


@dataclass(frozen=True, kw_only=True)
class Source:
    """A file, and the table that a study wants from it."""

    path: Path
    table: TableKind
    encoding: str = "utf-8-sig"

    def is_header(self, cells: Iterable[str]) -> bool:
        """Whether these are the headings, for a format in which a title may stand above them."""
        return any(plain_name(cell) == "item_id" for cell in cells)


@dataclass(frozen=True, kw_only=True)
class Reader(Component):
    """Turns a file into batches of rows. The engine tidies the headings and validates."""

    suffixes: tuple[str, ...]
    read: Callable[[Source], Iterable[pl.DataFrame]]


@dataclass(frozen=True, kw_only=True)
class Report(Component):
    """Formats a finished result, and computes nothing."""

    filename: str
    write: Callable[[Result, Path], None]


@dataclass(frozen=True, kw_only=True)
class ShippedFile(Component):
    path: Path
