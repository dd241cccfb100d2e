"""A few sentences and one table, for a notebook or a prompt."""

from collections.abc import Sequence
from html import escape

import polars as pl

_MOST_ROWS = 100


def as_text(sentences: Sequence[str], table: pl.DataFrame) -> str:
    with _plain_tables():
        return "\n".join([*sentences, str(table)])


def as_html(sentences: Sequence[str], table: pl.DataFrame) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in table.columns)
    rows = "".join(
        f"<tr>{''.join(f'<td>{escape(_cell(value))}</td>' for value in row)}</tr>"
        for row in table.head(_MOST_ROWS).iter_rows()
    )
    more = [f"The first {_MOST_ROWS} of {len(table):,} rows:"] * (len(table) > _MOST_ROWS)
    lines = "<br>".join(map(escape, [*sentences, *more]))
    # The classes keep a notebook from reading two dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{lines}</p>'
        f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>"
    )


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def _plain_tables() -> pl.Config:
    return pl.Config(
        tbl_formatting="NOTHING",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_rows=_MOST_ROWS,
        tbl_cols=-1,
        tbl_width_chars=160,
        fmt_str_lengths=100,
        float_precision=3,
    )
