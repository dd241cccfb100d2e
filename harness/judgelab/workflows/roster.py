"""Builds a study's judges from their entries."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import cast

import polars as pl

from judgelab.config.judge_entries import JudgeEntry
from judgelab.config.study import Study
from judgelab.ingest.fields import find_field
from judgelab.ingest.findings import Findings
from judgelab.ingest.judgments import checked_judgments
from judgelab.ingest.rows import FILE
from judgelab.ingest.sheets import FileSheet
from judgelab.ingest.tidy import tidy
from judgelab.model.errors import InputError, quoted, suggest
from judgelab.model.rubric import Rubric
from judgelab.model.tables import Items
from judgelab.registry.discovery import Registry
from judgelab.sdk import CallingJudge, CallOptions, JudgeContext, JudgmentFile, RecordedJudge
from judgelab.workflows.files import StudyFiles
from judgelab.workflows.live_judge import LiveJudge
from judgelab.workflows.tables import StudyTables
from judgelab.workflows.truth import StudyTruth


@dataclass(frozen=True, kw_only=True)
class Setting:
    """A study with its rubric, items and labels, all checked."""

    folder: Path
    study: Study
    rubric: Rubric
    items: Items
    labels: pl.DataFrame
    sample: pl.DataFrame | None
    fields: tuple[str, ...]
    """What judges may see."""
    registry: Registry
    files: StudyFiles


@dataclass(frozen=True)
class Roster:
    entries: dict[str, JudgeEntry] = field(default_factory=dict)
    """Each judge's name, with the entry that it came from. One entry may record several."""
    live: list[LiveJudge] = field(default_factory=list)
    recorded: list[pl.DataFrame] = field(default_factory=list)

    def only(self, names: Collection[str]) -> "Roster":
        if unknown := [name for name in names if name not in self.entries]:
            raise InputError(
                *(
                    f"The study has no judge {quoted(n)}. {suggest(n, self.entries)}"
                    for n in unknown
                )
            )
        return replace(
            self,
            entries={name: self.entries[name] for name in names},
            live=[each for each in self.live if each.name in names],
            recorded=[rows.filter(pl.col("judge").is_in(list(names))) for rows in self.recorded],
        )


def build_roster(
    entries: Sequence[JudgeEntry], setting: Setting, tables: StudyTables, findings: Findings
) -> Roster:
    roster, truth = Roster(), StudyTruth(setting)
    for entry in entries:
        context = JudgeContext(
            folder=setting.folder,
            rubric=setting.rubric,
            fields=setting.fields,
            prompts={name: prompt.path for name, prompt in setting.registry.prompts.items()},
            read_judgments=partial(_read_judgments, tables, entry),
            truth=truth if entry.type.simulated else None,
        )
        with findings.gathering(entry.place):
            judge = _load(entry, context)
            if isinstance(judge, RecordedJudge):
                judgments = _recorded(judge, entry, setting.rubric, tables, findings)
                roster.recorded.append(judgments)
                names = sorted(judgments["judge"].unique().to_list())
            else:
                names = _add_live(roster, judge, entry, setting)
            if taken := [name for name in names if name in roster.entries]:
                raise InputError(
                    f"another judge is named {quoted(taken[0])}. Give each its own name."
                )
            roster.entries.update(dict.fromkeys(names, entry))
    return roster


def _read_judgments(tables: StudyTables, entry: JudgeEntry, file: str) -> pl.DataFrame:
    options = entry.options
    is_its_file = isinstance(options, JudgmentFile) and options.file == file
    return tables.judgments(cast(JudgmentFile, options) if is_its_file else JudgmentFile(file=file))


def _load(entry: JudgeEntry, context: JudgeContext) -> CallingJudge | RecordedJudge:
    try:
        return entry.type.load(entry.options, context)
    except InputError:
        raise
    except Exception as error:  # a judge type may be anyone's
        raise InputError(
            f"the judge type {entry.type.name} failed to load ({type(error).__name__}: {error}). "
            "Mend the plugin, or remove this judge."
        ) from error


def _add_live(
    roster: Roster, judge: CallingJudge, entry: JudgeEntry, setting: Setting
) -> list[str]:
    if not isinstance(entry.options, CallOptions):
        raise InputError(
            f"the options of {entry.type.name} must extend CallOptions. Mend the plugin."
        )
    if not entry.type.simulated:
        if not setting.fields:
            raise InputError(
                f"{entry.name} has no field to show. Add the text to judge to "
                f"{setting.study.items[0].file}, and list its columns under `fields` in the rubric."
            )
        for name in setting.fields:
            find_field(name, setting.items)
    roster.live.append(
        LiveJudge(name=entry.name, type=entry.type, options=entry.options, judge=judge)
    )
    return [entry.name]


def _recorded(
    judge: RecordedJudge, entry: JudgeEntry, rubric: Rubric, tables: StudyTables, findings: Findings
) -> pl.DataFrame:
    return checked_judgments(_named_rows(judge, entry, tables), tables.ids, rubric, findings)


def _named_rows(judge: RecordedJudge, entry: JudgeEntry, tables: StudyTables) -> pl.DataFrame:
    rows = judge.table()
    if FILE not in rows:  # it came from no reader
        (sheet,) = tidy([rows], entry.name)
        made = JudgmentFile(file=entry.name)
        rows = tables.judgments_in(FileSheet(file=made.file, identity="", entry=made, sheet=sheet))
    if rows.is_empty():
        raise InputError("there are no recorded judgments here. Add some, or remove this judge.")
    if "judge" not in rows and not entry.options.name:
        raise InputError(
            f"{rows[FILE][0]} has no column judge. Add one, or give this entry a name."
        )
    if entry.options.name and ("judge" not in rows or rows["judge"].n_unique() == 1):
        return rows.with_columns(judge=pl.lit(entry.options.name))
    return rows
