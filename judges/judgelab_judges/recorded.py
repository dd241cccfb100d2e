"""Judgments that were made elsewhere and saved in a file."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from judgelab.sdk import (
    InputError,
    JudgeContext,
    JudgeOptions,
    JudgeType,
    JudgmentFile,
    RecordedJudge,
    quoted,
    suggest,
)

if TYPE_CHECKING:
    import polars as pl


class RecordedOptions(JudgeOptions, JudgmentFile):
    """The engine reads the file by these options, as it does a study's labels."""


@dataclass(frozen=True)
class RecordedFile(RecordedJudge):
    options: RecordedOptions
    context: JudgeContext

    def table(self) -> pl.DataFrame:
        rows = self.context.read_judgments(self.options.file)
        if "judge" not in rows.columns:
            return rows
        names = sorted(rows["judge"].unique().drop_nulls())
        # A name picks one judge out of several, and renames the only one.
        wanted = self.options.judge or (self.options.name if len(names) > 1 else None)
        if wanted is None:
            return rows
        if wanted not in names:
            raise InputError(
                f"{self.options.file}: has no judge {quoted(wanted)}. {suggest(wanted, names)}"
            )
        return rows.filter(rows["judge"].eq(wanted).fill_null(True))  # a row without one is refused


JUDGE_TYPE = JudgeType(
    name="recorded",
    summary="Judgments from a file.",
    options=RecordedOptions,
    load=RecordedFile,
)
