"""A study's view of a file's sheets: which ones it wants, and their standard columns."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from judgelab.model.errors import InputError, quoted, suggest
from judgelab.model.judgment import Status
from judgelab.model.names import PASSED, ROW, id_headings, match_name, squashed
from judgelab.model.rubric import Rubric, as_number, fold
from judgelab.sdk import Sheet
from judgelab.sdk.components import TableKind
from judgelab.sdk.file_entries import FileEntry
from judgelab.study.ingest import vocabulary
from judgelab.study.ingest.findings import Findings
from judgelab.study.ingest.headings import parse_heading
from judgelab.study.ingest.rating_lists import one_by_one

OF_LABELS = ("rater", "round", "role", "rubric_version", "note")
OF_JUDGMENTS = (
    *("judge", "order", "repeat", "status", "expected", "probabilities"),
    *("reasoning", "cost_usd", "latency_s"),
)
STANDARD = ("item_id", "criterion", "score", "part", *OF_LABELS, *OF_JUDGMENTS)

_SHEET_NAMES: dict[str, TableKind] = {
    "items": "items",
    "labels": "labels",
    "judgments": "judgments",
    "judgements": "judgments",
}
_MOST_HEADINGS_LISTED = 12

_OTHER_HEADINGS = {
    "rater": vocabulary.RATER_HEADINGS,
    "judge": vocabulary.JUDGE_HEADINGS,
    "criterion": vocabulary.CRITERION_HEADINGS,
}
_CHOICES: dict[str, Collection[str]] = {
    "role": ("rater", "adjudicator"),
    "order": ("ab", "ba"),
    "status": [status.value for status in Status],
}
_VALUES_TRIED = 200


@dataclass(frozen=True, kw_only=True)
class FileSheet:
    """A reader's sheet, with the file that it is in and the entry that named that file."""

    file: str
    """As the study spells it."""
    identity: str
    """The same for the same file, however it is spelled."""
    entry: FileEntry
    sheet: Sheet
    among_several: bool = False
    spread: frozenset[str] = frozenset()
    """The file's columns of objects, which here have a column for each key instead."""

    @property
    def frame(self) -> pl.DataFrame:
        return self.sheet.frame

    @property
    def name(self) -> str:
        return self.sheet.name

    @property
    def table(self) -> TableKind | None:
        """What it holds, if it is from a tool's export."""
        return self.sheet.table

    @property
    def structured(self) -> frozenset[str]:
        return self.sheet.structured

    @property
    def headings(self) -> list[str]:
        return [name for name in self.frame.columns if name != ROW]

    @property
    def key(self) -> tuple[str, str]:
        return self.identity, self.sheet.name

    @property
    def place(self) -> str:
        return f"{self.file}, sheet {self.sheet.name}" if self.among_several else self.file

    def column(self, name: str) -> pl.Series:
        return self.frame.get_column(name)

    def holding(self, frame: pl.DataFrame) -> "FileSheet":
        return replace(self, sheet=replace(self.sheet, frame=frame))

    def find(self, name: str) -> str | None:
        """The heading that a study means by `name`."""
        alike = [each for each in self.headings if squashed(each) == squashed(name)]
        return match_name(name, alike) or (alike[0] if len(alike) == 1 else None)

    def require(self, name: str) -> str:
        if (heading := self.find(name)) is None:
            remedy = suggest(name, self.headings)
            raise InputError(f"{self.place}: has no column {quoted(name)}. {remedy}")
        return heading

    def lacks(self, what: str, remedy: str) -> InputError:
        listed = ", ".join(map(quoted, self.headings[:_MOST_HEADINGS_LISTED])) or "none"
        return InputError(f"{self.place}: has no column {what} (it has {listed}). {remedy}")


@dataclass(frozen=True, kw_only=True)
class Context:
    """What the rest of a study tells about how to understand one sheet."""

    rubric: Rubric
    named_fields: frozenset[str] = frozenset()
    """The squashed names of the columns that the study or the rubric uses as item fields."""
    item_files: frozenset[str] = frozenset()
    label_files: frozenset[str] = frozenset()
    judge_names: dict[str, frozenset[str]] = field(default_factory=dict)
    """For each file of recorded judges, the squashed names and headings that their entries give."""


def wanted_sheets(
    sheets: Sequence[FileSheet], kind: TableKind, findings: Findings
) -> list[FileSheet]:
    """Those of one file's sheets that may hold this kind of table, with their notes taken."""
    tables = [each for each in sheets if each.headings or each.table]
    if not tables:
        file = sheets[0].file
        raise InputError(f"{file}: is empty. Give it a row of headings, and rows below that.")
    kinds = [each.table or kind_by_name(each) for each in tables]
    named = [each for each, its in zip(tables, kinds, strict=True) if its == kind]
    free = [each for each, its in zip(tables, kinds, strict=True) if its is None]
    wanted = (named if kind == "items" else named + free) or free
    if not wanted and any(each.table for each in tables):
        what = {"labels": "human labels", "judgments": "judge's scores"}.get(kind, kind)
        raise InputError(
            f"{sheets[0].file}: this kind of export holds no {what}. Name another file."
        )
    for each in [*(wanted or tables), *(each for each in sheets if not each.headings)]:
        for note in each.sheet.notes if each.table in (None, kind) else ():
            findings.note(f"{each.place}: {note}")
    return wanted or tables


def without_ignored(sheets: list[FileSheet], names: Sequence[str]) -> list[FileSheet]:
    for name in names:
        if not any(sheet.find(name) for sheet in sheets):
            max(sheets, key=lambda sheet: sheet.frame.width).require(name)
    return [s.holding(s.frame.drop(filter(None, map(s.find, names)))) for s in sheets]


def kind_by_name(sheet: FileSheet) -> TableKind | None:
    return _SHEET_NAMES.get(squashed(sheet.name)) if sheet.among_several else None


def id_heading(sheet: FileSheet) -> str | None:
    if sheet.table:
        return "item_id" if "item_id" in sheet.frame else None
    if named := sheet.entry.columns.get("item_id"):
        return sheet.require(named)
    found = id_headings(sheet.headings)
    if len(found) > 1:
        raise InputError(
            f"{sheet.place}: {quoted(found[0])} and {quoted(found[1])} could each be item_id. "
            f"Rename one, or say which: {{file: ..., columns: {{item_id: {found[0]}}}}}."
        )
    return found[0] if found else None


def no_id_error(sheet: FileSheet) -> InputError:
    return sheet.lacks(
        "item_id", "Add one, or name yours in the study: {file: ..., columns: {item_id: ...}}."
    )


def without_furniture(batches: Iterable[FileSheet], findings: Findings) -> Iterator[FileSheet]:
    """One sheet without headings that come again, as where files were joined, or last totals."""
    repeats, any_rows, place = 0, False, ""
    totals = pl.DataFrame()  # held back until it is known whether other rows follow
    for batch in batches:
        if (heading := id_heading(batch)) is None:
            yield batch
            continue
        again = _repeats_the_headings(batch, heading)
        repeats, place = repeats + int(again.sum()), batch.place
        frame = batch.frame.filter(~again) if again.any() else batch.frame
        frame = pl.concat([totals, frame], how="diagonal") if totals.height else frame
        end = frame.height
        while end + any_rows > 1 and _is_total(frame.row(end - 1, named=True), heading):
            end -= 1
        any_rows, totals = any_rows or end > 0, frame.slice(end)
        yield batch.holding(frame.head(end))
    findings.count(f"{place}: Rows that repeat the headings, left out", repeats)
    for row in reversed(totals.to_dicts()):
        findings.note(f"{place}: Row {row[ROW]} holds totals, and is left out.")


def _repeats_the_headings(sheet: FileSheet, id_column: str) -> pl.Series:
    again = sheet.column(id_column).str.ends_with(id_column).fill_null(False)
    again &= len(sheet.headings) > 1
    for name in sheet.headings if again.any() else ():
        again &= sheet.column(name).str.strip_chars("\ufeff ").eq(name).fill_null(False)
    return again


def _is_total(row: dict[str, str | None], id_column: str) -> bool:
    """An item may well be called "mean", so the row must hold numbers and no other text."""
    others = [cell for name, cell in row.items() if name not in (ROW, id_column) and cell]
    numbers = all(as_number(cell.replace(",", ".")) is not None for cell in others)
    return squashed(row[id_column] or "") in vocabulary.TOTALS and bool(others) and numbers


def some_cells(sheet: FileSheet, heading: str) -> list[str]:
    """Cells from all over a column, as a sheet is often sorted."""
    column = sheet.column(heading).drop_nulls()
    cells = column.gather_every(column.len() // _VALUES_TRIED + 1).to_list()
    named = parse_heading(heading, {})  # under another name, a list is more often choices or tags
    is_of_scores = named.says_score or named.names_a_human or named.names_a_quality
    return one_by_one(cells) if is_of_scores else cells


def find_roles(sheet: FileSheet, context: Context) -> dict[str, str]:
    """From the name of each standard column, such as rater or round, to its heading."""
    mapped = {} if sheet.table and "criterion" in sheet.frame else sheet.entry.columns
    roles = {name: sheet.require(mapped[name]) for name in STANDARD[1:] if name in mapped}
    if heading := id_heading(sheet):
        roles["item_id"] = heading
    if PASSED in sheet.frame:
        roles[PASSED] = PASSED
    listed = (getattr(sheet.entry, key, ()) for key in ("scores", "adjudicators", "notes"))
    taken = {*roles.values(), *(sheet.find(name) for names in listed for name in names)}
    free = {each: squashed(each) for each in sheet.headings if each not in taken}
    of_parts = ["part"] * bool(context.rubric.fields_with_parts)
    for role in ("criterion", *of_parts, *OF_LABELS, *OF_JUDGMENTS):
        if role not in roles and (heading := _heading_for(role, free, sheet, context)):
            roles[role] = heading
    return {
        role: heading
        for role, heading in roles.items()
        if role in mapped or _fits(role, heading, roles, sheet, context)
    }


def _heading_for(role: str, free: dict[str, str], sheet: FileSheet, context: Context) -> str | None:
    found = [heading for heading, plain in free.items() if plain == squashed(role)] or [
        heading
        for heading, plain in free.items()
        if plain in _OTHER_HEADINGS.get(role, ())
        and plain not in context.named_fields
        and (role != "criterion" or _names_criteria(sheet, heading, context))
    ]
    if len(found) > 1:
        raise InputError(
            f"{sheet.place}: {quoted(found[0])} and {quoted(found[1])} could each be the {role}. "
            f"Rename one, or say which: {{file: ..., columns: {{{role}: {found[0]}}}}}."
        )
    return found[0] if found else None


def _names_criteria(sheet: FileSheet, heading: str, context: Context) -> bool:
    known = {*map(squashed, context.rubric.criteria), *map(squashed, sheet.entry.columns.values())}
    return not context.rubric.criteria or not known.isdisjoint(
        map(squashed, some_cells(sheet, heading))
    )


def _fits(
    role: str, heading: str, roles: dict[str, str], sheet: FileSheet, context: Context
) -> bool:
    """Beside an item's text, `status`, `role` or `expected` is as likely to be about the item."""
    if role == "part" and sheet.identity in context.item_files:
        return squashed(heading) not in context.named_fields
    if role in ("item_id", "part", "criterion", "rater", "judge", PASSED):
        return True
    if "criterion" not in roles and squashed(heading) in map(squashed, context.rubric.criteria):
        return False
    if sheet.identity not in context.item_files or (sheet.table and "criterion" in roles):
        return True
    if role in _CHOICES:
        cells = some_cells(sheet, heading)
        return sum(fold(cell) in _CHOICES[role] for cell in cells) * 2 > len(cells)
    has_owner = ("rater" if role in OF_LABELS else "judge") in roles or "criterion" in roles
    return role == "round" or (has_owner and squashed(heading) not in context.named_fields)
