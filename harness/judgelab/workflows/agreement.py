"""The raters alone. No judge is called."""

from judgelab.analysis.agreement import agreement_tables
from judgelab.model.result import RESULT_FORMAT, Row
from judgelab.store.database import Store
from judgelab.workflows.judging import labels_alone
from judgelab.workflows.loading import open_study
from judgelab.workflows.manifest import manifest
from judgelab.workflows.observer import Observer
from judgelab.workflows.origin import Origin


def rater_agreement(origin: Origin, store: Store, observer: Observer) -> Row:
    opened = open_study(origin, store, observer)
    evidence = labels_alone(opened.setting)
    return {
        "format": RESULT_FORMAT,
        "notes": [*opened.notes, *evidence.weighting.notes],
        **agreement_tables(evidence),
        "manifest": manifest(opened, "agreement"),
    }
