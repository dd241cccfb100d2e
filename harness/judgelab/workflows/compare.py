"""The A/B test of two of a study's judges. No other judge is called."""

from dataclasses import replace

from judgelab.analysis.head_to_head import head_to_head
from judgelab.model.errors import InputError, quoted
from judgelab.model.result import Row
from judgelab.store.database import Store
from judgelab.workflows.judging import judge_study
from judgelab.workflows.loading import open_study
from judgelab.workflows.manifest import manifest
from judgelab.workflows.observer import Observer
from judgelab.workflows.origin import Origin
from judgelab.workflows.split.sides import on_side


def compare_judges(
    origin: Origin, a: str, b: str, store: Store, observer: Observer, *, test: bool
) -> Row:
    if a == b:
        raise InputError(f"Both judges are {quoted(a)}. Name two different ones.")
    opened = on_side(open_study(origin, store, observer), test=test)
    opened = replace(opened, roster=opened.roster.only([a, b]))
    judged = judge_study(opened, store, observer)
    tables = head_to_head(judged.evidence, a, b)
    return {**judged.heading, "a": a, "b": b, **tables, "manifest": manifest(opened, "compare")}
