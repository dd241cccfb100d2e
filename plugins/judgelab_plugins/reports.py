"""The files that every run writes."""

import json
from pathlib import Path

from judgelab.sdk import Report, Result, guarded, hookimpl

_ROWS_AT_ONCE = 200_000


@hookimpl
def judgelab_reports() -> list[Report]:
    return [
        Report(
            name="json",
            summary="Every table of the result.",
            filename="result.json",
            write=_write_result,
        ),
        Report(
            name="judgments",
            summary="Every judgment, as a recorded file.",
            filename="judgments.csv",
            write=_write_judgments,
        ),
    ]


def _write_result(result: Result, path: Path) -> None:
    path.write_text(json.dumps(result.document, allow_nan=False) + "\n", encoding="utf-8")


def _write_judgments(result: Result, path: Path) -> None:
    with path.open("wb") as file:
        result.judgments.clear().write_csv(file)
        for rows in result.judgments.iter_slices(_ROWS_AT_ONCE):
            guarded(rows).write_csv(file, include_header=False)
