"""Keeps text that we write to a CSV file from being run as a spreadsheet formula."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the SDK offers these, and must import nothing heavy
    import polars as pl

# Apostrophes before the sign are guarded too, so that taking one off always restores the text.
# Spreadsheets may trim spaces first, and in East Asian locales take the full-width signs as well.
_SIGN = r"'*(?:[\t\r\n]|\s*[=+\-@\uFF1D\uFF0B\uFF0D\uFF20])"
_LOOKS_LIKE_A_FORMULA = f"^{_SIGN}"
_GUARDED = f"^'({_SIGN})"
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?(e[+-]?\d+)?$"


def guarded(frame: pl.DataFrame) -> pl.DataFrame:
    import polars as pl

    text = pl.col(pl.String)
    risky = text.str.contains(_LOOKS_LIKE_A_FORMULA) & ~text.str.contains(_NEGATIVE_NUMBER)
    frame = frame.with_columns(pl.col(pl.Categorical).cast(pl.String))
    return frame.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())


def unguarded(frame: pl.DataFrame) -> pl.DataFrame:
    """Columns without an apostrophe are not copied."""
    import polars as pl

    touched = (c for c in frame if c.dtype == pl.String and c.str.starts_with("'").any())
    return frame.with_columns(column.str.replace(_GUARDED, "$1") for column in touched)
