"""Checks that labels and judgments share. Each names the file and row that it refuses."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import polars as pl

from judgelab.model.errors import Problems, quoted, suggest
from judgelab.model.names import ROW, match_name
from judgelab.model.rubric import Criterion, Rubric

FILE = "__file__"
_MOST_ROWS_LISTED = 10
_MOST_IDS_TO_SUGGEST_FROM = 5_000

Message = Callable[[dict[str, Any]], str]


def place(row: dict[str, Any], prefix: str = "") -> str:
    return f"{row[prefix + FILE]}, row {row[prefix + ROW]}"


def refuse(
    rows: pl.DataFrame, wrong: pl.Expr, problems: Problems, message: Message
) -> pl.DataFrame:
    """Reports the rows where `wrong` holds, and returns the rest for further checks."""
    mask = rows.select(wrong.fill_null(False)).to_series()
    if not mask.any():
        return rows
    refused = rows.filter(mask)
    for row in refused.head(_MOST_ROWS_LISTED).iter_rows(named=True):
        problems.add(f"{place(row)}: {message(row)}")
    if (more := refused.height - _MOST_ROWS_LISTED) > 0:
        problems.add(f"{refused[FILE][_MOST_ROWS_LISTED]}: {more:,} more rows have that problem.")
    return rows.filter(~mask)


def stripped(rows: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    """With each of these columns present, and free of the spaces around a cell."""
    return rows.with_columns(
        (pl.col(name).str.strip_chars() if name in rows else pl.lit(None, pl.String)).alias(name)
        for name in columns
    )


def refuse_empty(rows: pl.DataFrame, column: str, problems: Problems) -> pl.DataFrame:
    message = f"the {column} is empty. Fill it in or remove the row."
    return refuse(rows, pl.col(column).is_null(), problems, lambda _: message)


def refuse_unknown_items(rows: pl.DataFrame, ids: pl.Series, problems: Problems) -> pl.DataFrame:
    def message(row: dict[str, Any]) -> str:
        item = row["item_id"]
        remedy = "Add it to the items, or correct the id."
        if ids.len() <= _MOST_IDS_TO_SUGGEST_FROM:
            alike = ids.filter(ids.str.to_lowercase().str.strip_chars_start("0") == _loosely(item))
            remedy = f"Ids are text: did you mean {quoted(alike[0])}?" if alike.len() else remedy
        return f"there is no item {quoted(item)}. {remedy}"

    rows = refuse_empty(rows, "item_id", problems)
    return refuse(rows, ~pl.col("item_id").is_in(ids.implode()), problems, message)


def _loosely(item_id: str) -> str:
    return item_id.lower().removesuffix(".0").lstrip("0")


def with_known_criteria(rows: pl.DataFrame, rubric: Rubric, problems: Problems) -> pl.DataFrame:
    """Spells each criterion as the rubric does."""
    rows = refuse_empty(rows, "criterion", problems)
    names = {typed: match_name(typed, rubric.criteria) for typed in rows["criterion"].unique()}
    known = pl.col("criterion").replace_strict(names, return_dtype=pl.String)
    rows = refuse(
        rows,
        known.is_null(),
        problems,
        lambda row: (
            f"{quoted(row['criterion'])} is not a criterion of the rubric. "
            f"{suggest(row['criterion'], rubric.criteria)}"
        ),
    )
    return rows.with_columns(known)


def scores_on_scale(rows: pl.DataFrame, rubric: Rubric) -> pl.Expr:
    """Each score as the rubric spells it, and null where it is empty or off the scale."""
    return pl.coalesce(
        pl.when(pl.col("criterion") == name).then(_on_scale(rows, criterion))
        for name, criterion in rubric.criteria.items()
    )


def _on_scale(rows: pl.DataFrame, criterion: Criterion) -> pl.Expr:
    if criterion.range:
        number = pl.col("score").cast(pl.Float64, strict=False)
        spelled = (number + 0.0).cast(pl.String).str.strip_suffix(".0")
        return pl.when(number.is_between(*criterion.range)).then(spelled)
    typed = rows["score"].filter(rows["criterion"] == criterion.name).drop_nulls().unique()
    levels = {text: criterion.score_of(text) for text in typed}
    return pl.col("score").replace_strict(levels, default=None, return_dtype=pl.String)


def with_choice(
    rows: pl.DataFrame, column: str, choices: Sequence[str], problems: Problems
) -> pl.DataFrame:
    rows = rows.with_columns(pl.col(column).str.to_lowercase())
    return refuse(
        rows,
        ~pl.col(column).is_in(choices),
        problems,
        lambda row: f"{quoted(row[column])} is no {column}. Use one of: {', '.join(choices)}.",
    )


def with_number(
    rows: pl.DataFrame, column: str, problems: Problems, *, whole: bool = False
) -> pl.DataFrame:
    number = pl.col(column).cast(pl.Float64, strict=False)
    valid = (number % 1 == 0) & number.is_between(0, 2**31 - 1) if whole else number.is_finite()
    kind = "a whole number" if whole else "a number"
    rows = refuse(
        rows,
        pl.col(column).is_not_null() & ~valid.fill_null(False),
        problems,
        lambda row: f"the {column} {quoted(row[column])} is not {kind}. Correct it or clear it.",
    )
    return rows.with_columns(number.cast(pl.Int32) if whole else number)


def without_repeats(
    rows: pl.DataFrame,
    key: Sequence[str],
    same: Sequence[str],
    problems: Problems,
    message: Message,
) -> pl.DataFrame:
    """One row for each key. A later row that differs in `same` is refused; a copy is dropped."""
    if rows.select(pl.struct(key).hash().n_unique()).item() == rows.height:
        return rows
    firsts = pl.col(*same, FILE, ROW).first().over(key).name.prefix("first_")
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"first_{name}")) for name in same)
    kept = refuse(rows.with_columns(firsts), differs, problems, message)
    return kept.unique(key, keep="first", maintain_order=True).select(rows.columns)
