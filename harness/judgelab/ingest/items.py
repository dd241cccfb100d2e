"""Checks items, and works out which of their fields a judge may see."""

from collections.abc import Collection, Iterable

import polars as pl

from judgelab.ingest.rows import FILE, refuse, refuse_empty, stripped
from judgelab.model.errors import InputError, Problems, quoted, suggest
from judgelab.model.names import ROW, match_name, plain_name
from judgelab.model.rubric import Criterion, Rubric
from judgelab.model.tables import Items

_WORDS_FOR_A_LABEL = {"score", "label", "rating", "gold", "truth", "verdict", "winner", "human"}
_MOST_VALUES_TRIED = 200


def checked_items(rows: pl.DataFrame, structured: frozenset[str], problems: Problems) -> Items:
    rows = refuse_empty(stripped(rows, ["item_id"]), "item_id", problems)
    first_row = pl.col(ROW).first().over("item_id").alias("__first__")
    rows = refuse(
        rows.with_columns(first_row),
        pl.col(ROW) != pl.col("__first__"),
        problems,
        lambda row: (
            f"the id {quoted(row['item_id'])} is also in row {row['__first__']}. "
            "Give each item its own id."
        ),
    )
    return Items(rows.drop(FILE, ROW, "__first__").sort("item_id"), structured)


def find_field(name: str, items: Items) -> str:
    if (field := match_name(name, items.frame.columns)) is None:
        remedy = suggest(name, items.frame.columns)
        raise InputError(f"the items have no column {quoted(name)}. {remedy}")
    return field


def respelled(items: Items, names: Iterable[str]) -> Items:
    """With the columns that a study or rubric names spelled as it spells them."""
    renames = {column: name for name in names if (column := match_name(name, items.frame.columns))}
    renames.pop("item_id", None)
    structured = frozenset(renames.get(name, name) for name in items.structured)
    return Items(items.frame.rename(renames), structured)


def sides_of(rubric: Rubric) -> list[str]:
    return [side for criterion in rubric.criteria.values() for side in criterion.sides or ()]


def visible_fields(
    items: Items, rubric: Rubric, with_a_role: Collection[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The fields that judges see, and those held back because they seem to hold labels."""
    if rubric.fields is not None:
        return tuple(dict.fromkeys([*rubric.fields, *sides_of(rubric)])), ()
    free = [
        name
        for name in items.frame.columns
        if name in sides_of(rubric) or (name != "item_id" and name not in with_a_role)
    ]
    held_back = tuple(
        name
        for name in free
        if any(_holds_labels(items, name, criterion) for criterion in rubric.criteria.values())
    )
    return tuple(name for name in free if name not in held_back), held_back


def _holds_labels(items: Items, column: str, criterion: Criterion) -> bool:
    name = plain_name(column)
    if plain_name(criterion.name) not in name and _WORDS_FOR_A_LABEL.isdisjoint(name.split("_")):
        return False
    values = items.frame[column].drop_nulls().head(_MOST_VALUES_TRIED)
    on_scale = sum(criterion.score_of(value) is not None for value in values)
    return on_scale > values.len() / 2
