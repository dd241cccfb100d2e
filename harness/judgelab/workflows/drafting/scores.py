"""The scores that a drafted study would read, before their scales are known."""

from dataclasses import dataclass

import polars as pl

from judgelab.config.study import Study
from judgelab.ingest.findings import Findings
from judgelab.ingest.guessing.layout import Layout
from judgelab.model.errors import InputError
from judgelab.model.rubric import Criterion, Rubric, Scale
from judgelab.model.tables import LABELS
from judgelab.sdk.file_entries import JudgmentFile
from judgelab.workflows.files import StudyFiles
from judgelab.workflows.tables import StudyTables


@dataclass(frozen=True, kw_only=True)
class Scores:
    cells: dict[str, list[str]]
    """For each criterion: the raters' scores, or the judges' in a file without labels."""
    raters: list[str]
    judges: list[str]


def found_scores(
    study: Study, recorded: JudgmentFile | None, layout: Layout, files: StudyFiles
) -> Scores:
    # Binary for now, so that a tool's pass or fail is taken where it gives one.
    criteria = {
        name: Criterion(name=name, question=name, scale=Scale.BINARY, levels=("no", "yes"))
        for name in layout.criteria
    }
    entries = [recorded] if recorded else []
    tables = StudyTables(study, Rubric(name="", criteria=criteria), entries, [], files, Findings())
    labels = pl.concat([LABELS.to_frame().drop("round"), *tables.label_rows()], how="diagonal")
    judgments = labels.clear()
    try:
        judgments = tables.judgments(recorded) if recorded else judgments
    except InputError as error:
        layout.doubts.append(f"Its judge's scores are not used. {error.problems[0]}")
    scored = (labels if labels.height else judgments).drop_nulls(["criterion", "score"])
    return Scores(
        cells={
            str(name): rows["score"].to_list() for (name,), rows in scored.group_by("criterion")
        },
        raters=_names(labels, "rater"),
        judges=_names(judgments, "judge") or ["recorded"] * bool(judgments.height),
    )


def _names(rows: pl.DataFrame, column: str) -> list[str]:
    return sorted(rows[column].drop_nulls().str.strip_chars().unique()) if column in rows else []
