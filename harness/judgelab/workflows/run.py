"""The main job: from a study file to a stored, written result."""

from functools import partial
from pathlib import Path

from judgelab.analysis.advice import advise
from judgelab.analysis.calibration import calibrate
from judgelab.analysis.grids import Grid, implied_grid
from judgelab.model.result import RESULT_FORMAT, Result, Row
from judgelab.store.database import Store
from judgelab.store.runs import save_run
from judgelab.workflows.judging import items_to_judge, job_for, judge_study, unlabelled_note
from judgelab.workflows.loading import open_study
from judgelab.workflows.manifest import manifest
from judgelab.workflows.observer import Observer
from judgelab.workflows.origin import Origin
from judgelab.workflows.reporting import chosen_reports, write_reports
from judgelab.workflows.roster import Roster
from judgelab.workflows.scoring import preview
from judgelab.workflows.writing import refuse_to_overwrite_inputs


def run_study(
    origin: Origin, store: Store, out: Path | None, observer: Observer, *, text: bool = True
) -> tuple[Result, Path]:
    """The result, and the folder that it was written to."""
    with store.held():
        opened = open_study(origin, store, observer)
    record = manifest(opened, "run")
    folder = out or Path("runs", record["run_id"])
    folder.mkdir(parents=True, exist_ok=True)  # now, so that a bad path costs no call
    reports = chosen_reports(opened.setting.registry)
    for report in reports:
        refuse_to_overwrite_inputs(opened, folder / report.filename)
    judged = judge_study(opened, store, observer)
    tables = calibrate(
        judged.evidence, _grids(opened.roster), partial(observer.progress, "Analysing")
    )
    advice = advise(tables)
    document = {**judged.heading, "advice": advice, **tables, "manifest": record}
    result = Result(
        document=document,
        judgments=judged.evidence.judgments,
        items=opened.setting.items.frame,
        labels=opened.setting.labels,
        consensus=judged.evidence.consensus(),
    )
    with store.transaction() as connection:
        save_run(
            connection,
            result,
            (file["set_id"] for file in record["files"] if file["format"] != "frame"),
        )
    write_reports(result if text else result.without_text(), folder, reports, observer)
    return result, folder


def preview_study(origin: Origin, store: Store, observer: Observer) -> Row:
    opened = open_study(origin, store, observer)
    if note := unlabelled_note(opened):
        observer.notice(note)
    return {"format": RESULT_FORMAT, **preview(job_for(opened, items_to_judge(opened)), store)}


def _grids(roster: Roster) -> dict[str, Grid]:
    grids: dict[str, dict[str, dict[str, str]]] = {}
    for name, entry in roster.entries.items():
        if entry.grid:
            grids.setdefault(entry.grid, {})[name] = dict(entry.factors)
    implied = implied_grid([name for name, entry in roster.entries.items() if not entry.grid])
    return {**grids, **({"model/prompt": implied} if implied else {})}
