"""How many labels a question needs, and what they cost."""

from dataclasses import dataclass, replace
from pathlib import Path

from judgelab.analysis.planning import Aim, pilot_rows
from judgelab.model.errors import InputError
from judgelab.model.result import RESULT_FORMAT, Row
from judgelab.stats import sample_size
from judgelab.store.database import Store
from judgelab.workflows.judging import judge_study
from judgelab.workflows.loading import open_study
from judgelab.workflows.narrowing import narrowed
from judgelab.workflows.observer import Observer
from judgelab.workflows.split.sides import on_side


@dataclass(frozen=True, kw_only=True)
class PlanRequest:
    aim: Aim
    judges: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    metric: str | None = None
    raters: int = 1
    cost_per_label: float | None = None


def plan_by_formula(request: PlanRequest) -> Row:
    aim = request.aim
    if aim.pair or request.judges or request.criteria or request.metric:
        raise InputError("Judges, criteria and metrics need a pilot. Name its study file first.")
    if aim.margin is not None:
        expected = 0.5 if aim.expect is None else aim.expect
        if not (0 < expected < 1 and aim.margin < 1):
            raise InputError("For a proportion, give --margin and --expect between 0 and 1.")
        metric, items = (
            "proportion",
            sample_size.for_proportion(aim.margin, expected, aim.population),
        )
    elif (
        aim.threshold is not None and aim.expect is not None and -1 < aim.threshold < aim.expect < 1
    ):
        metric, items = "correlation", sample_size.for_correlation(aim.expect, aim.threshold)
    else:
        raise InputError(
            "Give the correlation that you --expect: above the threshold, and under 1."
        )
    blank = dict.fromkeys(["criterion", "judge", "pilot_items", "pilot_value", "undefined"])
    row = _with_cost({**blank, "metric": metric, "items": items}, request)
    return {"format": RESULT_FORMAT, "partial": False, "notes": [], "plan": [row]}


def plan_from_pilot(path: Path, request: PlanRequest, store: Store, observer: Observer) -> Row:
    opened = on_side(open_study(path, store, observer))
    metric = opened.setting.registry.metrics.find(request.metric) if request.metric else None
    rubric = narrowed(opened.setting.rubric, request.criteria, metric)
    if wanted := request.aim.pair or request.judges:
        opened = replace(opened, roster=opened.roster.only(wanted))
    if not opened.roster.entries:
        raise InputError(f"{path}: has no judge to learn from. Add one, or leave the study out.")
    judged = judge_study(opened, store, observer)
    rows = [
        _with_cost(row, request)
        for bench in replace(judged.evidence, rubric=rubric).benches()
        for row in pilot_rows(bench, metric or bench.plan.ranking, request.aim)
    ]
    return {**judged.heading, "plan": rows}


def _with_cost(row: Row, request: PlanRequest) -> Row:
    """The pilot's items count toward the total, so only the rest are paid for."""
    more = row["items"] and max(row["items"] - (row["pilot_items"] or 0), 0)
    labels = more and more * request.raters
    price = request.cost_per_label
    cost = None if labels is None or price is None else labels * price
    return {**row, "more_items": more, "more_labels": labels, "cost": cost}
