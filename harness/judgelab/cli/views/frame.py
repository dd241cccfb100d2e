"""What stands above and below every result: warnings, and the calls that it took."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from judgelab.cli.views.text import styled
from judgelab.model.figures import Document, dollars


def show_warnings(console: Console, document: Document) -> None:
    if document.get("partial"):
        warning = "PARTIAL RESULT: the run stopped early. Run it again to make the missing calls."
        console.print(styled(warning, "bold red"))
    for note in document["notes"]:
        console.print(styled(note, "yellow"))


def closing_line(document: Document, folder: Path | None, detail: bool) -> Text:
    files = f"Files: {folder}. " if folder else ""
    return styled(f"{calls_line(document)}{files}{'' if detail else 'More: --detail'}", "dim")


def calls_line(document: Document) -> str:
    calls = document["calls"]
    if not (calls["made"] or calls["cached"] or calls["failed"]):
        return ""
    cost = "cost unknown" if calls["cost_usd"] is None else dollars(calls["cost_usd"])
    if all(judge["simulated"] for judge in document["manifest"]["judges"]):
        cost += " (simulated)"
    return f"Calls: {calls['made']:,} made, {calls['cached']:,} cached, {cost}. "
