"""Judgments that were made elsewhere and saved in a file."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from judgelab.sdk import (
    InputError,
    JudgeContext,
    JudgeOptions,
    JudgeType,
    RecordedJudge,
    quoted,
    suggest,
)

if TYPE_CHECKING:
    import polars as pl


class RecordedOptions(JudgeOptions):
    file: str
    judge: str | None = None
    """Take this judge alone from the file."""


@dataclass(frozen=True)
class RecordedFile(RecordedJudge):
    options: RecordedOptions
    context: JudgeContext

    def table(self) -> pl.DataFrame:
        rows = self.context.read_judgments(self.options.file)
        if "judge" not in rows.columns:
            return rows
        recorded = rows["judge"].str.strip_chars()
        names = recorded.drop_nulls().unique().sort().to_list()
        # A name picks one judge out of several, and renames the only one.
        wanted = self.options.judge or (self.options.name if len(names) > 1 else None)
        if wanted is None:
            return rows
        if wanted not in names:
            raise InputError(
                f"{self.options.file}: has no judge {quoted(wanted)}. {suggest(wanted, names)}"
            )
        return rows.filter(recorded == wanted)


JUDGE_TYPE = JudgeType(
    name="recorded",
    summary="Judgments from a file.",
    options=RecordedOptions,
    load=RecordedFile,
)
