"""Reads a study without a call, and says what was understood."""

import polars as pl

from judgelab.analysis.rubric_review import review_rubric
from judgelab.ingest import overview
from judgelab.ingest.findings import Findings
from judgelab.model.result import RESULT_FORMAT, Row
from judgelab.store.database import Store
from judgelab.workflows.loading import examine_study
from judgelab.workflows.observer import Observer
from judgelab.workflows.origin import Origin
from judgelab.workflows.roster import Roster

_MOST_ROWS_LISTED = 200


def check_study(origin: Origin, store: Store, observer: Observer) -> Row:
    """Raises InputError with every problem. A study may still lack labels or judges."""
    opened = examine_study(origin, store, observer, Findings(_MOST_ROWS_LISTED))
    setting = opened.setting
    labels, rubric = setting.labels, setting.rubric
    files = {(each["kind"], each["file"]): each for each in setting.files.used}
    return {
        "format": RESULT_FORMAT,
        "study": setting.study.name,
        "problems": [],
        "notes": opened.notes,
        "rubric_warnings": review_rubric(rubric),
        "files": [
            {key: f[key] for key in ("kind", "file", "format", "rows")} for f in files.values()
        ],
        "items": setting.items.frame.height,
        "labelled": labels["item_id"].n_unique(),
        "labels": labels.height,
        "fields": list(setting.fields),
        "raters": overview.raters(labels),
        "criteria": overview.criteria(labels, rubric),
        "label_counts": overview.label_counts(labels, rubric),
        "overlap": overview.overlap(labels),
        "strata": overview.strata(setting.items, labels, setting.study.strata),
        "judges": _judges(opened.roster),
    }


def _judges(roster: Roster) -> list[Row]:
    counts = {
        row["judge"]: row
        for judgments in roster.recorded
        for row in judgments.group_by("judge")
        .agg(judgments=pl.len(), failed=pl.col("score").null_count())
        .iter_rows(named=True)
    }
    live = {"judgments": None, "failed": None}
    return [
        {"judge": name, "type": entry.type.name, **counts.get(name, live)}
        for name, entry in roster.entries.items()
    ]
