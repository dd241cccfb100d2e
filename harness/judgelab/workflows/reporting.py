"""Writes a result's files through the installed reports."""

from collections.abc import Iterable
from pathlib import Path

from judgelab.model.errors import InputError
from judgelab.model.result import Result
from judgelab.registry.discovery import Registry
from judgelab.sdk import Report
from judgelab.workflows.observer import Observer


def chosen_reports(registry: Registry, names: Iterable[str] = ()) -> list[Report]:
    """With no name, those that every run writes."""
    named = [registry.reports.find(name) for name in dict.fromkeys(names)]
    return named or [report for report in registry.reports.values() if report.every_run]


def write_reports(
    result: Result, folder: Path, reports: Iterable[Report], observer: Observer
) -> list[Path]:
    """What was written. One plugin's failing report does not cost the others."""
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for report in reports:
        try:
            report.write(result, path := folder / report.filename)
        except OSError:
            raise
        except Exception as error:
            observer.notice(f"The report {report.name} failed: {type(error).__name__}: {error}")
        else:
            written.append(path)
    return written


def write_again(
    result: Result, folder: Path, formats: Iterable[str], observer: Observer
) -> list[Path]:
    reports = chosen_reports(Registry(observer.notice), formats)
    inputs = {Path(file["file"]).name for file in result.document["manifest"]["files"]}
    # Where the inputs lie is not kept, so a file of the same name is spared outside a run's folder.
    for path in (folder / each.filename for each in reports if each.filename in inputs):
        if path.exists() and not (folder / "result.json").exists():
            raise InputError(f"{path}: may be a file that the study reads. Write somewhere else.")
    written = write_reports(result, folder, reports, observer)
    if len(written) < len(reports):
        raise InputError("A report could not be written. Mend its plugin, or choose another.")
    return written
