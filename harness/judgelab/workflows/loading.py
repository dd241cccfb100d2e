"""Opens a study and all that it names, and lists every problem before any call is made."""

from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path

from judgelab.analysis.metric_plan import check_thresholds
from judgelab.config.definition import Definition
from judgelab.config.judge_entries import JudgeEntry, judge_entries
from judgelab.config.rubric_file import load_rubric, rubric_of
from judgelab.config.study import Study, load_study
from judgelab.ingest.findings import Findings
from judgelab.ingest.items import sides_of
from judgelab.model.errors import InputError, Problems, quoted, suggest
from judgelab.model.rubric import Rubric
from judgelab.registry.discovery import Registry
from judgelab.runner.ledger import Ledger
from judgelab.sdk import JudgmentFile
from judgelab.store.database import Store
from judgelab.workflows.files import StudyFiles
from judgelab.workflows.item_fields import fields_to_show, with_named_fields
from judgelab.workflows.item_lists import read_sample, read_split
from judgelab.workflows.locating import local_path
from judgelab.workflows.observer import Observer
from judgelab.workflows.origin import Origin
from judgelab.workflows.roster import Roster, build_roster
from judgelab.workflows.setting import Setting
from judgelab.workflows.tables import StudyTables


@dataclass(frozen=True, kw_only=True)
class OpenStudy:
    origin: Origin
    setting: Setting
    roster: Roster
    notes: list[str]
    ledger: Ledger
    """One budget serves all the jobs of a command."""
    side: str | None = None
    """Of the split, once the study is narrowed to one."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers make the calls."""


def open_study(source: Path | Origin, store: Store, observer: Observer) -> OpenStudy:
    """A study that has labels to compare with."""
    opened = examine_study(source, store, observer, Findings())
    if opened.setting.labels.is_empty():
        raise InputError(
            f"{opened.origin.study.place(['labels'])}: the study has no label to compare judges "
            "with. Name a file with the columns item_id, rater, criterion and score."
        )
    return opened


def examine_study(
    source: Path | Origin,
    store: Store | None,
    observer: Observer,
    findings: Findings,
    *,
    with_sample: bool = True,
) -> OpenStudy:
    """Goes as far as it can past each problem, and then raises them all."""
    origin = Origin.of(source)
    file = origin.study
    study = load_study(file, findings)
    study = study.model_copy(update={"name": study.name or origin.default_name})
    registry = _registry(study, origin, observer, findings)
    _check_names(study, file, registry, findings)
    entries = judge_entries(study, file, registry.judges.find, findings)
    rubric = None
    with findings.gathering():
        rubric = _rubric(study, origin, registry) if study.rubric else None
    recorded = [each.options for each in entries if isinstance(each.options, JudgmentFile)]
    with closing(
        StudyFiles(origin.folder, study.encoding, registry.readers, store, origin.frames)
    ) as files:
        named = _named_fields(study, rubric, entries)
        with store.held() if store else nullcontext():
            tables = StudyTables(study, rubric, recorded, named, files, findings)
        items = tables.items and with_named_fields(tables.items, study, rubric, file, findings)
        if items is None or rubric is None:
            tables.check_alone(recorded)
            raise findings.as_error()
        setting = Setting(
            folder=origin.folder,
            study=study,
            rubric=rubric,
            items=items,
            labels=tables.labels,
            sample=read_sample(study.sample, files, items, findings)
            if study.sample and with_sample
            else None,
            split=read_split(study.split, files, items, study.cluster, findings)
            if study.split
            else None,
            fields=fields_to_show(items, study, rubric, entries, tables, findings),
            registry=registry,
            files=files,
        )
        roster = build_roster(entries, setting, tables, findings)
    findings.raise_any()
    return OpenStudy(
        origin=origin,
        setting=setting,
        roster=roster,
        notes=findings.notes,
        ledger=Ledger(study.budget_usd),
    )


def _named_fields(study: Study, rubric: Rubric | None, entries: list[JudgeEntry]) -> list[str]:
    shown = [*(rubric.fields or ()), *sides_of(rubric)] if rubric else []
    hidden = [name for entry in entries for name in entry.options.hidden_fields]
    named = filter(None, [study.cluster, study.probes.output])
    return [*study.strata, *named, *study.probes.author, *shown, *hidden]


def _registry(study: Study, origin: Origin, observer: Observer, problems: Problems) -> Registry:
    paths = [origin.folder / name for name in study.plugins]
    for missing in (path for path in paths if not path.is_file()):
        place = origin.study.place(["plugins"])
        problems.add(f"{place}: there is no file {missing}. Correct the path.")
    registry = Registry(observer.notice, [path for path in paths if path.is_file()])
    for component in origin.components:
        with problems.gathering():
            registry.include(component)
    return registry


def _check_names(study: Study, file: Definition, registry: Registry, problems: Problems) -> None:
    with problems.gathering(file.place(["consensus"])):
        registry.consensus_rules.find(study.consensus)
    for index, name in enumerate(study.metrics):
        if name not in registry.rater_metrics:  # those are always reported
            with problems.gathering(file.place(["metrics", index])):
                registry.metrics.find(name)
    with problems.gathering(file.place(["verdicts"])):
        check_thresholds(study.verdicts, registry.metrics)
    if study.verdicts.metric:
        with problems.gathering(file.place(["verdicts", "metric"])):
            registry.metrics.find(study.verdicts.metric)


def _rubric(study: Study, origin: Origin, registry: Registry) -> Rubric:
    if origin.rubric:
        return rubric_of(origin.rubric)
    path = local_path(origin.folder, study.rubric)
    if path.is_file():
        return load_rubric(path)
    if study.rubric in registry.rubrics:
        return load_rubric(registry.rubrics[study.rubric].path)
    raise InputError(
        f"{origin.study.place(['rubric'])}: {quoted(study.rubric)} is neither a file beside the "
        f"study nor a shipped rubric. {suggest(study.rubric, registry.rubrics)}"
    )
