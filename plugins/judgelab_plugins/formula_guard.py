"""Keeps text that we write to a CSV file from being run as a spreadsheet formula."""

import polars as pl

# Apostrophes before the sign are guarded too, so that taking one off always restores the text.
_LOOKS_LIKE_A_FORMULA = r"^'*[=+\-@\t\r]"
_GUARDED = r"^'('*[=+\-@\t\r])"
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?(e[+-]?\d+)?$"


def guarded(frame: pl.DataFrame) -> pl.DataFrame:
    text = pl.col(pl.String)
    risky = text.str.contains(_LOOKS_LIKE_A_FORMULA) & ~text.str.contains(_NEGATIVE_NUMBER)
    frame = frame.with_columns(pl.col(pl.Categorical).cast(pl.String))
    return frame.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())


def unguarded(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col(pl.String).str.replace(_GUARDED, "$1"))
