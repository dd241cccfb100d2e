"""The items to score, in batches. They are all checked first, so that a fault costs no call."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from judgelab.ingest import rows as check
from judgelab.ingest.findings import Findings
from judgelab.ingest.items import sides_of
from judgelab.ingest.sheets import FileSheet, id_heading
from judgelab.model.errors import InputError, quoted
from judgelab.model.names import ROW
from judgelab.model.tables import CLUSTER, Items, conform
from judgelab.workflows.setting import Setting

BATCH = 20_000


class Incoming:
    def __init__(self, setting: Setting, files: Sequence[Path]) -> None:
        self._setting, self._files = setting, files
        self._fields = list(dict.fromkeys([*setting.fields, *sides_of(setting.rubric)]))
        self._cluster = setting.study.cluster or ""
        self.size = self._checked_size() if files else setting.items.frame.height

    def batches(self) -> Iterator[Items]:
        for items in map(self._items, self._sheets()) if self._files else [self._setting.items]:
            frame = conform(items.frame, dict.fromkeys(["item_id", *self._fields], pl.String))
            if self._cluster in items.frame.columns:
                frame = frame.with_columns(
                    check.composed(items.frame[self._cluster]).alias(CLUSTER)
                )
            structured = items.structured.intersection(self._fields)
            yield from (Items(rows, structured) for rows in frame.iter_slices(BATCH))

    def _sheets(self) -> Iterator[FileSheet]:
        for path in self._files:
            yield from self._setting.files.streamed(path, self._setting.study.items[0])

    def _items(self, sheet: FileSheet) -> Items:
        wanted = {*self._fields, self._cluster} - {"", "item_id"}
        theirs = {name: sheet.entry.columns.get(name, name) for name in wanted}
        headings = {name: sheet.find(theirs[name]) or sheet.find(name) for name in wanted}
        columns = {name: sheet.column(heading) for name, heading in headings.items() if heading}
        if not sheet.find(sheet.entry.columns.get("item_id", "")):
            sheet = replace(sheet, entry=sheet.entry.model_copy(update={"columns": {}}))
        if not (ids := id_heading(sheet)):
            raise sheet.lacks("item_id", "Add one, so that each verdict can be traced to its item.")
        frame = pl.DataFrame(
            {"item_id": check.composed(sheet.column(ids)), ROW: sheet.column(ROW), **columns}
        )
        structured = frozenset(name for name in columns if headings[name] in sheet.sheet.structured)
        return Items(frame.with_columns(check.constant(sheet.place).alias(check.FILE)), structured)

    def _checked_size(self) -> int:
        """Only a hash of each id is kept."""
        hashes, findings, found = [np.empty(0, np.uint64)], Findings(), dict[str, set[str]]()
        for sheet in self._sheets():
            rows = check.refuse_empty(self._items(sheet).frame, "item_id", findings)
            findings.raise_any()
            found.setdefault(sheet.file, set()).update(rows.columns)
            hashes.append(rows["item_id"].hash().to_numpy())
        for file, columns in found.items():
            for name in (name for name in self._fields if name not in columns):
                findings.add(
                    f"{file}: has no column {quoted(name)}, which the judge is shown. Add it."
                )
        findings.raise_any()
        every = np.sort(np.concatenate(hashes))
        if not len(every):
            raise InputError(f"{self._files[0]}: holds no item. Name another file.")
        if len(twice := every[1:][every[1:] == every[:-1]]):
            self._refuse_repeats(pl.Series(twice[:100]), findings)
        return len(every)

    def _refuse_repeats(self, hashes: pl.Series, findings: Findings) -> None:
        is_suspect = pl.col("item_id").hash().is_in(hashes.implode())
        frames = (self._items(sheet).frame for sheet in self._sheets())
        check.refuse(
            pl.concat(
                each.filter(is_suspect).select("item_id", ROW, check.FILE) for each in frames
            ),
            ~pl.col("item_id").is_first_distinct(),
            findings,
            lambda row: f"the id {quoted(row['item_id'])} came before. Give each item its own id.",
        )
        findings.raise_any()
