"""A table's cells as text: for a judge to read, and never for a spreadsheet to run."""

from __future__ import annotations

import ast
import json
import math
import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from judgelab.model import limits
from judgelab.model.images import data_url, media_type
from judgelab.model.rubric import spell_number

if TYPE_CHECKING:
    import polars as pl

_MOST_COPIES = 5

# Apostrophes before the sign are guarded too, so that taking one off always restores the text.
# Spreadsheets may trim spaces first, and in East Asian locales take the full-width signs as well.
_SIGN = r"'*(?:[\t\r\n]|\s*[=+\-@\uFF1D\uFF0B\uFF0D\uFF20])"
_LOOKS_LIKE_A_FORMULA = f"^{_SIGN}"
_GUARDED = f"^'({_SIGN})"
_NO_SIGN_BETWEEN = re.compile("[0-9]{2}|[A-Za-z]{2}")  # far quicker than to search each cell
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?(e[+-]?\d+)?$"


def plain_text(value: object) -> str | None:
    if isinstance(value, float):
        return None if math.isnan(value) else spell_number(float(value))
    if isinstance(value, bytes):
        return data_url(value) if media_type(value) else value.decode(errors="backslashreplace")
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)


def shape_in(text: str) -> list[Any] | dict[str, Any] | None:
    """The list or object that a cell spells: as JSON, or as pandas writes one to a CSV."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("[]", "{}") or text.startswith("[" * limits.NESTING.most):
        return None
    try:
        try:
            held = json.loads(text)
        except ValueError:
            # Numpy puts no commas between texts, which Python would join into one.
            if re.search(r"""['"]\s+['"]""", text):
                return None
            with warnings.catch_warnings(action="ignore"):
                held = json.loads(json.dumps(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return held if isinstance(held, list | dict) else None


def have_text(items: pl.DataFrame, fields: Sequence[str]) -> bool:
    """Fields whose values each stand for many items name groups, as strata do."""
    return bool(fields) and items.select(fields).n_unique() * _MOST_COPIES >= items.height


def guarded(frame: pl.DataFrame) -> pl.DataFrame:
    """Columns in which nothing looks like a formula are not copied."""
    import polars as pl

    def needs_it(column: pl.Series) -> bool:
        values = column.unique().cast(pl.String) if column.dtype == pl.Categorical else column
        if values.dtype != pl.String:
            return False
        initials = f"{values.min()!s:.1}{values.max()!s:.1}"
        return (
            not _NO_SIGN_BETWEEN.match(initials)
            and values.str.contains(_LOOKS_LIKE_A_FORMULA).any()
        )

    text = pl.nth([place for place, column in enumerate(frame) if needs_it(column)])
    risky = text.str.contains(_LOOKS_LIKE_A_FORMULA) & ~text.str.contains(_NEGATIVE_NUMBER)
    frame = frame.with_columns(pl.col(pl.Categorical).cast(pl.String))
    return frame.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())


def unguarded(frame: pl.DataFrame) -> pl.DataFrame:
    """Columns without an apostrophe are not copied."""
    import polars as pl

    touched = (c for c in frame if c.dtype == pl.String and c.str.starts_with("'").any())
    return frame.with_columns(column.str.replace(_GUARDED, "$1") for column in touched)
