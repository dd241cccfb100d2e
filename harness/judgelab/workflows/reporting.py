"""Writes a result's files through the installed reports."""

from collections.abc import Iterable
from pathlib import Path

from judgelab.model.result import Result
from judgelab.sdk import Report
from judgelab.workflows.observer import Observer


def write_reports(
    result: Result, folder: Path, reports: Iterable[Report], observer: Observer
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for report in reports:
        try:
            report.write(result, folder / report.filename)
        except OSError:
            raise
        except Exception as error:  # one plugin's report must not cost the others
            observer.notice(f"The report {report.name} failed: {type(error).__name__}: {error}")
