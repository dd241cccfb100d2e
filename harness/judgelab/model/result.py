"""A finished run, as reports and the terminal receive it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

RESULT_FORMAT = 1

Row = dict[str, Any]
"""One row of a result table."""


@dataclass(frozen=True, kw_only=True)
class Result:
    document: Mapping[str, Any]
    """What `result.json` holds: tidy tables as lists of rows, and the manifest."""
    judgments: pl.DataFrame
    """Every judgment, with the columns of a recorded file."""
