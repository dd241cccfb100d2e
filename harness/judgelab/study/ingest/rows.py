"""Checks that items, labels and judgments share. Each names the file and row that it refuses."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from judgelab.model.errors import quoted, suggest
from judgelab.model.names import ROW
from judgelab.model.rubric import Rubric, fold
from judgelab.study.ingest.findings import Findings
from judgelab.study.ingest.spellings import DECIMAL_COMMA, is_skip
from judgelab.study.ingest.vocabulary import SKIPPED

FILE = "__file__"
COLUMN = "__column__"
"""The heading that a score stood under, where that was not `score`."""

Message = Callable[[dict[str, Any]], str]


def constant(text: str) -> pl.Expr:
    return pl.lit(text, pl.Categorical)


def place(row: dict[str, Any], prefix: str = "") -> str:
    return f"{row[prefix + FILE]}, row {row[prefix + ROW]}"


def in_its_column(row: dict[str, Any]) -> str:
    return f" in column {quoted(row[COLUMN])}" if row.get(COLUMN) else ""


def report(refused: pl.DataFrame, findings: Findings, message: Message) -> None:
    most = findings.most_rows_listed
    if COLUMN in refused:  # one row of a wide sheet has become several
        refused = refused.sort(ROW, maintain_order=True)
    for row in refused.head(most).iter_rows(named=True):
        findings.add(f"{place(row)}: {message(row)}")
    for (file,), rest in refused[most:].group_by(FILE, maintain_order=True):
        findings.add(f"{file}: {rest[ROW].n_unique():,} more rows have that problem.")


def refuse(
    rows: pl.DataFrame, wrong: pl.Expr, findings: Findings, message: Message
) -> pl.DataFrame:
    """Reports the rows where `wrong` holds, and returns the rest for further checks."""
    mask = rows.select(wrong.fill_null(False)).to_series()
    if not mask.any():
        return rows
    report(rows.filter(mask), findings, message)
    return rows.filter(~mask)


def respelled(column: pl.Series, spell: Callable[[str], str | None]) -> pl.Series:
    """Spells each distinct value once, and copies the column only if one changes."""
    changes = {old: new for old in column.unique().drop_nulls() if (new := spell(old)) != old}
    return column.replace(changes) if changes else column


def composed(column: pl.Series) -> pl.Series:
    """Without surrounding spaces, and with accents as one character, which macOS keeps as two."""
    if not column.str.contains(r"^\s|\s$|[^\x00-\x7f]").any():
        return column
    return column.str.strip_chars().str.normalize("NFC")


def one_spelling_each(column: pl.Series, what: str, findings: Findings) -> pl.Series:
    changes = usual_spellings(counts_of(column), what, findings)
    return column.replace(changes) if changes else column


def counts_of(column: pl.Series) -> dict[str, int]:
    return dict(column.to_frame("name").group_by("name").len().drop_nulls().iter_rows())


def usual_spellings(counts: Mapping[str, int], what: str, findings: Findings) -> dict[str, str]:
    """`Ana` and `ana ` are one name. From each rarer spelling to the most usual one."""
    usual: dict[str, str] = {}
    merged = set()
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        spelling = unicodedata.normalize("NFC", name.strip())
        if usual.setdefault(fold(name), spelling) != spelling:
            merged.add(f"{quoted(spelling)} as {quoted(usual[fold(name)])}")
    if merged:
        findings.note(f"Spellings of one {what} are read alike: {', '.join(sorted(merged)[:10])}.")
    _note_near_spellings(list(usual.values()), what, findings)
    return {name: usual[fold(name)] for name in counts if usual[fold(name)] != name}


def _note_near_spellings(names: list[str], what: str, findings: Findings) -> None:
    """`Ana.` may be a slip, but C and C++ differ."""
    first: dict[str, str] = {}
    pairs = [
        f"{quoted(other)} and {quoted(name)}"
        for name in sorted(names)
        if (other := first.setdefault(re.sub(r"^\W+|\W+$", "", fold(name)), name)) != name
    ]
    if pairs:
        findings.note(f"Read as different, though alike ({what}): {', '.join(pairs[:10])}.")


def with_columns_present(rows: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    return rows.with_columns(pl.lit(None, pl.String).alias(n) for n in columns if n not in rows)


def refuse_empty(rows: pl.DataFrame, column: str, findings: Findings) -> pl.DataFrame:
    message = f"the {column} is empty. Fill it in or remove the row."
    return refuse(rows, pl.col(column).is_null(), findings, lambda _: message)


def with_known_items(rows: pl.DataFrame, ids: pl.Series | None, findings: Findings) -> pl.DataFrame:
    """Rows of unknown items are kept, as their other faults count too. `ids` may be unreadable."""
    rows = refuse_empty(rows, "item_id", findings)
    if ids is None or rows["item_id"].is_in(ids.implode()).all():
        return rows
    rows = rows.with_columns(composed(rows["item_id"]))
    unknown = rows.filter(~pl.col("item_id").is_in(ids.implode()))
    if unknown.is_empty():
        return rows
    alike = {_loosely(item_id): item_id for item_id in ids}

    def message(row: dict[str, Any]) -> str:
        remedy = "Add it to the items, or correct the id."
        if near := alike.get(_loosely(row["item_id"])):
            remedy = f"Ids are text: did you mean {quoted(near)}?"
        return f"there is no item {quoted(row['item_id'])}. {remedy}"

    report(unknown.unique([FILE, ROW], maintain_order=True), findings, message)
    return rows


def _loosely(item_id: str) -> str:
    return item_id.lower().removesuffix(".0").lstrip("0")


def with_known_criteria(rows: pl.DataFrame, rubric: Rubric, findings: Findings) -> pl.DataFrame:
    return refuse(
        refuse_empty(rows, "criterion", findings),
        ~pl.col("criterion").is_in(list(rubric.criteria)),
        findings,
        lambda row: (
            f"{quoted(row['criterion'])} is not a criterion of the rubric. "
            f"{suggest(row['criterion'], rubric.criteria)}"
        ),
    )


def with_choice(
    rows: pl.DataFrame, column: str, choices: Sequence[str], findings: Findings
) -> pl.DataFrame:
    """With the column as an enum, present even if the file lacks it."""
    if column not in rows:
        return rows.with_columns(pl.lit(None, pl.Enum(choices)).alias(column))
    rows = refuse(
        rows.with_columns(
            respelled(rows[column], lambda text: None if is_skip(text) else fold(text))
        ),
        ~pl.col(column).is_in(choices),
        findings,
        lambda row: f"{quoted(row[column])} is no {column}. Use one of: {', '.join(choices)}.",
    )
    return rows.with_columns(pl.col(column).cast(pl.Enum(choices)))


def with_number(
    rows: pl.DataFrame, column: str, findings: Findings, *, whole: bool = False
) -> pl.DataFrame:
    if column not in rows:
        return rows.with_columns(pl.lit(None, pl.Int32 if whole else pl.Float64).alias(column))
    number = pl.col(column).cast(pl.Float64, strict=False)
    if rows.select(number.fill_nan(None).null_count()).item() > rows[column].null_count():
        text = pl.col(column).str.strip_chars().str.replace(DECIMAL_COMMA, "$1.$2")
        skipped = text.str.to_lowercase().is_in(list(SKIPPED))
        rows = rows.with_columns(pl.when(~skipped).then(text).alias(column))
    valid = (number % 1 == 0) & number.is_between(0, 2**31 - 1) if whole else number.is_finite()
    kind = "a whole number" if whole else "a number"
    rows = refuse(
        rows,
        pl.col(column).is_not_null() & ~valid.fill_null(False),
        findings,
        lambda row: f"the {column} {quoted(row[column])} is not {kind}. Correct it or clear it.",
    )
    return rows.with_columns(number.cast(pl.Int32) if whole else number)


def without_repeats(
    rows: pl.DataFrame,
    key: Sequence[str],
    same: Sequence[str],
    findings: Findings,
    message: Message,
) -> pl.DataFrame:
    """One row for each key. A later row that differs in `same` is refused; a copy is dropped."""
    if rows.select(key).hash_rows().n_unique() == rows.height:
        return rows
    firsts = pl.col(*same, FILE, ROW).first().over(key).name.prefix("first_")
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"first_{name}")) for name in same)
    kept = refuse(rows.with_columns(firsts), differs, findings, message)
    return kept.unique(key, keep="first", maintain_order=True).select(rows.columns)
