"""The formats of a finished run."""

from pathlib import Path

from judgelab.sdk import Report, Result, hookimpl
from judgelab_plugins.reports import tables


@hookimpl
def judgelab_reports() -> list[Report]:
    return [
        Report(
            name="json",
            summary="Every table of the result.",
            filename="result.json",
            write=tables.write_result,
        ),
        Report(
            name="judgments",
            summary="Every judgment, as a recorded file.",
            filename="judgments.csv",
            write=tables.write_judgments,
        ),
        Report(
            name="html",
            summary="A page to publish, with charts and the disagreements.",
            filename="report.html",
            write=_write_page,
        ),
        Report(
            name="markdown",
            summary="The answer and the leaderboard, for a pull request.",
            filename="report.md",
            write=_write_summary,
            every_run=False,
        ),
        Report(
            name="csv",
            summary="A CSV file for each table.",
            filename="tables-csv",
            write=tables.write_csv_tables,
            every_run=False,
        ),
        Report(
            name="parquet",
            summary="A Parquet file for each table.",
            filename="tables-parquet",
            write=tables.write_parquet_tables,
            every_run=False,
        ),
    ]


def _write_page(result: Result, path: Path) -> None:
    from judgelab_plugins.reports.page import page

    path.write_text(page(result), encoding="utf-8", errors="replace")


def _write_summary(result: Result, path: Path) -> None:
    from judgelab_plugins.reports.markdown import summary

    path.write_text(summary(result.document), encoding="utf-8", errors="replace")
