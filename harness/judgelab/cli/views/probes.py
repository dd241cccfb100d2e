"""What the probes found."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from judgelab.cli.views import text
from judgelab.cli.views.frame import closing_line, show_warnings
from judgelab.cli.views.text import styled
from judgelab.model.figures import Document, interval, where, whole
from judgelab.model.sentences import skipped_probes


def show_probes(document: Document, *, detail: bool, folder: Path | None) -> None:
    console, name = text.screen(), document["manifest"]["study"]["name"]
    console.print(styled(f"{name}: 95% intervals; ! marks a fault that is shown to matter", "bold"))
    show_warnings(console, document)
    for judge, criterion in dict.fromkeys((r["judge"], r["criterion"]) for r in document["probes"]):
        rows = where(document["probes"], judge=judge, criterion=criterion)
        console.print()
        console.print(styled(f"{judge} on {criterion}", "bold"))
        _show_rows(console, rows if detail else _telling(rows))
    console.print()
    lines = [f"{which}: {reason}." for which, reason in skipped_probes(document)]
    console.print(text.labelled(text.under_one_label("Skipped", lines)))
    console.print(closing_line(document, folder, detail))


def _telling(rows: list[Document]) -> list[Document]:
    """The whole set, and a stratum only where it has a fault that the whole set hides."""
    overall = {row["probe"] for row in where(rows, stratum="", flagged=True)}
    return [r for r in rows if not r["stratum"] or (r["flagged"] and r["probe"] not in overall)]


def _show_rows(console: Console, rows: list[Document]) -> None:
    cells = (
        [
            Text("!", "bold red") if row["flagged"] else "",
            f"  {row['stratum']}" if row["stratum"] else row["probe"],
            interval(row),
            whole(row["n"]),
            row["sentence"] or row["undefined"],
        ]
        for row in rows
    )
    console.print(text.table(["", "probe", "size", ">n", "in words"], cells))
