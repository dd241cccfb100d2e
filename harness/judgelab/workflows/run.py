"""The main job: from a study file to a stored, written result."""

from functools import partial
from pathlib import Path

from judgelab.analysis.advice import advise
from judgelab.analysis.calibration import calibrate
from judgelab.analysis.grids import Grid, implied_grid
from judgelab.model.errors import InputError
from judgelab.model.result import RESULT_FORMAT, Result, Row
from judgelab.registry.catalog import Catalog
from judgelab.sdk import Report
from judgelab.store.database import Store
from judgelab.store.runs import save_run
from judgelab.workflows.judging import job_for, judge_study, unlabelled_note
from judgelab.workflows.loading import open_study
from judgelab.workflows.manifest import manifest
from judgelab.workflows.observer import Observer
from judgelab.workflows.reporting import write_reports
from judgelab.workflows.roster import Roster
from judgelab.workflows.scoring import preview


def run_study(
    path: Path, store: Store, out: Path | None, observer: Observer
) -> tuple[Result, Path]:
    """The result, and the folder that it was written to."""
    with store.held():
        opened = open_study(path, store, observer)
    record = manifest(opened, "run")
    folder = out or Path("runs", record["run_id"])
    folder.mkdir(parents=True, exist_ok=True)  # now, so that a bad path costs no call
    _refuse_to_overwrite_inputs(folder, opened.setting.registry.reports, path.parent, record)
    judged = judge_study(opened, store, observer)
    tables = calibrate(
        judged.evidence, _grids(opened.roster), partial(observer.progress, "Analysing")
    )
    advice = advise(tables, opened.setting.study.margin)
    document = {**judged.heading, "advice": advice, **tables, "manifest": record}
    result = Result(document=document, judgments=judged.evidence.judgments)
    with store.transaction() as connection:
        save_run(connection, result, (file["set_id"] for file in record["files"]))
    write_reports(result, folder, opened.setting.registry.reports.values(), observer)
    return result, folder


def preview_study(path: Path, store: Store, observer: Observer) -> Row:
    opened = open_study(path, store, observer)
    if note := unlabelled_note(opened):
        observer.notice(note)
    return {"format": RESULT_FORMAT, **preview(job_for(opened), store)}


def _refuse_to_overwrite_inputs(
    folder: Path, reports: Catalog[Report], study_folder: Path, record: Row
) -> None:
    inputs = {(study_folder / file["file"]).resolve() for file in record["files"]}
    for target in (folder / report.filename for report in reports.values()):
        if target.resolve() in inputs:
            raise InputError(
                f"{target}: the study reads this file. Name another folder with --out."
            )


def _grids(roster: Roster) -> dict[str, Grid]:
    grids: dict[str, dict[str, dict[str, str]]] = {}
    for name, entry in roster.entries.items():
        if entry.grid:
            grids.setdefault(entry.grid, {})[name] = dict(entry.factors)
    implied = implied_grid([name for name, entry in roster.entries.items() if not entry.grid])
    return {**grids, **({"model/prompt": implied} if implied else {})}
