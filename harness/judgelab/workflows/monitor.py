"""A run that also watches each judge for drift, period by period."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from judgelab.analysis.drift.periods import Every, periods_of
from judgelab.analysis.drift.tables import FALSE_ALARM_YEARS, Rule, check_floor, drift_tables
from judgelab.analysis.drift.watch import FEWEST_UNITS
from judgelab.ingest.fields import find_field
from judgelab.model.errors import InputError
from judgelab.model.result import Result, Row
from judgelab.store.database import Store
from judgelab.workflows.judging import Judged, labels_alone
from judgelab.workflows.loading import OpenStudy
from judgelab.workflows.observer import Observer
from judgelab.workflows.run import Output, run_study


@dataclass(frozen=True, kw_only=True)
class MonitorRequest:
    period: str
    every: Every | None = None
    baseline: str | None = None
    floor: float | None = None
    latest: bool = False


def monitor_study(
    opened: OpenStudy, request: MonitorRequest, output: Output, store: Store, observer: Observer
) -> tuple[Result, Path]:
    if not opened.roster.entries:
        raise InputError("The study has no judge to watch. Add one under `judges`.")
    if request.every not in (None, "week", "month"):
        raise InputError('Dates are grouped by "week" or by "month". Choose one.')
    setting, fewest = opened.setting, opened.setting.study.min_items
    values = setting.items.frame[find_field(request.period, setting.items)]
    labelled = setting.items.ids.is_in(labels_alone(setting).weighting.labels["item_id"].implode())
    periods = periods_of(values, labelled, request.every, request.baseline, fewest)
    if (size := len(periods.start.items)) < fewest:
        raise InputError(
            f"The baseline, to {periods.start.name}, has {size} labelled items of {fewest} at "
            "least. Name a later period with --baseline, to pool all up to it."
        )
    if request.floor is not None:
        check_floor(labels_alone(setting), request.floor)
    extend = partial(_drift, Rule(periods=periods, floor=request.floor), request)
    return run_study(opened, output, store, observer, command="monitor", extend=extend)


def _drift(rule: Rule, request: MonitorRequest, judged: Judged, folder: Path) -> Row:
    tables, periods = drift_tables(judged.evidence, rule), rule.periods
    notes = [*judged.heading["notes"], *periods.notes]
    tested = {(r["judge"], r["criterion"], r["period"]) for r in tables["drift"] if r["tested"]}
    if untested := len(tables["watches"]) * len(periods.later) - len(tested):
        notes.append(
            f"Periods of a judge and criterion that could not be tested, with under {FEWEST_UNITS} "
            f"scored items or clusters there or in the baseline: {untested:,}."
        )
    summary = {
        "field": request.period,
        "baseline": [each.name for each in periods.baseline],
        "periods_per_year": periods.per_year,
        "false_alarm_years": FALSE_ALARM_YEARS,
        "latest_only": request.latest,
    }
    # The latest that could be tested, or a new period's first label would clear an alarm.
    latest = {(r["judge"], r["criterion"]): r["period"] for r in tables["drift"] if r["tested"]}
    alarm = any(
        not request.latest or latest[row["judge"], row["criterion"]] == row["period"]
        for row in tables["alarms"]
    )
    return {**tables, "alarm": alarm, "tested": bool(tested), "monitor": summary, "notes": notes}
