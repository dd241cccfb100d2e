"""Opens a study and all that it names, and lists every problem before any call is made."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from judgelab.config.judge_entries import JudgeEntry, judge_entries
from judgelab.config.rubric_file import load_rubric
from judgelab.config.study import Study
from judgelab.config.validation import validate
from judgelab.config.yaml_file import YamlFile
from judgelab.ingest.items import checked_items, find_field, respelled, sides_of, visible_fields
from judgelab.ingest.labels import checked_labels
from judgelab.model.errors import InputError, Problems, quoted, suggest
from judgelab.model.rubric import Rubric
from judgelab.model.tables import Items
from judgelab.registry.discovery import Registry
from judgelab.store.database import Store
from judgelab.workflows.files import StudyFiles
from judgelab.workflows.observer import Observer
from judgelab.workflows.roster import Roster, Setting, build_roster


@dataclass(frozen=True, kw_only=True)
class OpenStudy:
    path: Path
    setting: Setting
    roster: Roster
    notes: list[str]


def open_study(path: Path, store: Store, observer: Observer) -> OpenStudy:
    file, problems = YamlFile(path), Problems()
    study = validate(Study, file.data, file, (), problems)
    if study is None:
        raise problems.as_error()
    registry = _registry(study, file, observer, problems)
    _check_names(study, file, registry, problems)
    entries = judge_entries(study, file, registry.judges.find, problems)
    files = StudyFiles(path.parent, study.encoding, registry.readers, store)
    rubric = items = None
    with problems.gathering():
        rubric = _rubric(study, file, registry)
    with problems.gathering():
        items = checked_items(*files.read(study.items, "items"), problems)
    label_rows = _label_rows(study, files, problems)
    if rubric is None or items is None:
        raise problems.as_error()
    items = _with_named_fields(items, study, rubric, file, problems)
    labels, notes = checked_labels(label_rows, items, rubric, problems)
    fields = _fields(items, study, rubric, entries, notes)
    setting = Setting(
        folder=path.parent,
        study=study.model_copy(update={"name": study.name or _default_name(path)}),
        rubric=rubric,
        items=items,
        labels=labels,
        fields=fields,
        registry=registry,
        files=files,
    )
    roster = build_roster(entries, setting, problems)
    problems.raise_any()
    _check_there_is_work(setting, file)
    return OpenStudy(path=path, setting=setting, roster=roster, notes=notes + roster.notes)


def _default_name(path: Path) -> str:
    return path.resolve().parent.name if path.stem == "study" else path.stem


def _registry(study: Study, file: YamlFile, observer: Observer, problems: Problems) -> Registry:
    paths = [file.path.parent / name for name in study.plugins]
    for missing in (path for path in paths if not path.is_file()):
        problems.add(f"{file.place(['plugins'])}: there is no file {missing}. Correct the path.")
    return Registry(observer.notice, [path for path in paths if path.is_file()])


def _check_names(study: Study, file: YamlFile, registry: Registry, problems: Problems) -> None:
    with problems.gathering(file.place(["consensus"])):
        registry.consensus_rules.find(study.consensus)
    for index, name in enumerate(study.metrics):
        if name not in registry.rater_metrics:  # those are always reported
            with problems.gathering(file.place(["metrics", index])):
                registry.metrics.find(name)
    if study.verdicts.metric:
        with problems.gathering(file.place(["verdicts", "metric"])):
            registry.metrics.find(study.verdicts.metric)


def _rubric(study: Study, file: YamlFile, registry: Registry) -> Rubric:
    path = file.path.parent / study.rubric
    if path.is_file():
        return load_rubric(path)
    if study.rubric in registry.rubrics:
        return load_rubric(registry.rubrics[study.rubric].path)
    raise InputError(
        f"{file.place(['rubric'])}: {quoted(study.rubric)} is neither a file beside the study nor "
        f"a shipped rubric. {suggest(study.rubric, registry.rubrics)}"
    )


def _label_rows(study: Study, files: StudyFiles, problems: Problems) -> list[pl.DataFrame]:
    frames = []
    for name in dict.fromkeys(study.labels):
        with problems.gathering():
            frames.append(files.read(name, "labels")[0])
    return frames


def _with_named_fields(
    items: Items, study: Study, rubric: Rubric, file: YamlFile, problems: Problems
) -> Items:
    named = {
        file.place(["strata"]): study.strata,
        f"{file.place(['cluster'])} (cluster)": [study.cluster] if study.cluster else [],
        f"{study.rubric} (fields)": rubric.fields or (),
    }
    for place, names in named.items():
        for name in names:
            with problems.gathering(place):
                find_field(name, items)
    return respelled(
        items, [*sides_of(rubric), *(name for each in named.values() for name in each)]
    )


def _fields(
    items: Items, study: Study, rubric: Rubric, entries: list[JudgeEntry], notes: list[str]
) -> tuple[str, ...]:
    hidden = {name for entry in entries for name in entry.options.hidden_fields}
    fields, held_back = visible_fields(items, rubric, {*study.strata, study.cluster or "", *hidden})
    if held_back:
        notes.append(
            f"Judges do not see {', '.join(held_back)}: labels seem to stand there. "
            "List `fields` in the rubric to decide for yourself."
        )
    return fields


def _check_there_is_work(setting: Setting, file: YamlFile) -> None:
    if setting.items.frame.is_empty():
        raise InputError(
            f"{setting.study.items}: has no rows. Add an item for each thing to judge."
        )
    if setting.labels.is_empty():
        raise InputError(
            f"{file.place(['labels'])}: the study has no label to compare judges with. "
            "Name a file with the columns item_id, rater, criterion and score."
        )
