"""`init --from`: from a team's own file to a study and a rubric that run."""

import os
from dataclasses import dataclass
from pathlib import Path

from judgelab.ingest.findings import Findings
from judgelab.model.errors import InputError
from judgelab.registry.discovery import Registry
from judgelab.sdk.file_entries import is_url
from judgelab.workflows.drafting.draft import Draft, draft_study
from judgelab.workflows.drafting.text import rubric_text, study_text
from judgelab.workflows.loading import examine_study
from judgelab.workflows.observer import Observer
from judgelab.workflows.starters import write_study


@dataclass(frozen=True)
class Drafted:
    study: Path
    draft: Draft
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    """What is wrong in the file itself, under the study that was written."""


def write_study_for(file: str, folder: Path, encoding: str | None, observer: Observer) -> Drafted:
    """The study points at the file, which stays where it is and as it is."""
    draft = draft_study(file, encoding, Registry(observer.notice))
    texts = {
        "study.yaml": study_text(draft, _seen_from(folder, file)),
        "rubric.yaml": rubric_text(draft),
    }
    study = write_study(folder, texts)
    try:
        opened = examine_study(study, None, observer, Findings())
    except InputError as error:
        return Drafted(study, draft, problems=error.problems)
    return Drafted(study, draft, notes=tuple(opened.notes))


def _seen_from(folder: Path, file: str) -> str:
    if is_url(file):
        return file
    path = Path(file).expanduser()
    path = path.parent.resolve() / path.name
    if path.parts[:2] != folder.resolve().parts[:2]:  # another drive, or nothing in common
        return path.as_posix()
    return Path(os.path.relpath(path, folder.resolve())).as_posix()
