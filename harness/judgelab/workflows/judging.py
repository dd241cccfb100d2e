"""Gets a study's judgments, live and recorded, and hands them to analysis as evidence."""

from dataclasses import asdict, dataclass

import polars as pl

from judgelab.analysis.evidence import Evidence
from judgelab.ingest.items import sides_of
from judgelab.model.result import RESULT_FORMAT, Row
from judgelab.model.tables import JUDGMENTS, Items, conform
from judgelab.store.database import Store
from judgelab.workflows.loading import OpenStudy
from judgelab.workflows.observer import Observer
from judgelab.workflows.roster import Setting
from judgelab.workflows.scoring import Job, score


@dataclass(frozen=True)
class Judged:
    evidence: Evidence
    heading: Row
    """The fields with which every result begins."""


def job_for(opened: OpenStudy) -> Job:
    """Labelled items go first, so that a run that stops early has spent on what it can measure."""
    setting = opened.setting
    labelled = pl.col("item_id").is_in(setting.labels["item_id"].unique().implode())
    frame = _shown(setting)
    frame = (
        frame.filter(labelled) if setting.study.only_labelled else frame.sort(~labelled, "item_id")
    )
    return Job(
        judges=opened.roster.live,
        items=Items(frame, setting.items.structured.intersection(frame.columns)),
        rubric=setting.rubric,
        concurrency=setting.study.concurrency,
        budget_usd=setting.study.budget_usd,
    )


def judge_study(opened: OpenStudy, store: Store, observer: Observer) -> Judged:
    setting, roster = opened.setting, opened.roster
    if note := unlabelled_note(opened):
        observer.notice(note)
    scored = score(job_for(opened), store, observer)
    judgments = pl.concat([JUDGMENTS.to_frame(), *roster.recorded, scored.judgments])
    evidence = Evidence(
        items=setting.items,
        labels=setting.labels,
        judgments=judgments,
        judges={name: entry.options.combine for name, entry in roster.entries.items()},
        rubric=setting.rubric,
        settings=setting.study,
        metrics=setting.registry.metrics,
        rater_metrics=setting.registry.rater_metrics,
        rules=setting.registry.consensus_rules,
    )
    heading = {
        "format": RESULT_FORMAT,
        "partial": bool(scored.stopped),
        "stopped": list(scored.stopped),
        "interrupted": scored.interrupted,
        "notes": opened.notes,
        "calls": asdict(scored.calls),
    }
    return Judged(evidence, heading)


def unlabelled_note(opened: OpenStudy) -> str | None:
    setting = opened.setting
    unlabelled = setting.items.frame.height - setting.labels["item_id"].n_unique()
    if not unlabelled or not opened.roster.live or setting.study.only_labelled:
        return None
    return (
        f"Items without a label are judged too ({unlabelled:,}), though no figure uses them. "
        "Put `only_labelled: true` in the study to skip them."
    )


def _shown(setting: Setting) -> pl.DataFrame:
    """A study of mocks alone may lack a pairwise criterion's sides, which are then empty."""
    names = ["item_id", *setting.fields, *sides_of(setting.rubric)]
    return conform(setting.items.frame, dict.fromkeys(names, pl.String))
