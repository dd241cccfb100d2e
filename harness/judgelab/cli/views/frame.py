"""What stands above and below every result: warnings, and the calls that it took."""

from rich.console import Console

from judgelab.cli.views.text import styled
from judgelab.model.figures import Document, dollars


def show_warnings(console: Console, document: Document) -> None:
    if document.get("partial"):
        warning = "PARTIAL RESULT: the run stopped early. Run it again to make the missing calls."
        console.print(styled(warning, "bold red"))
    for note in document["notes"]:
        console.print(styled(note, "yellow"))


def calls_line(document: Document) -> str:
    calls = document["calls"]
    if not (calls["made"] or calls["cached"] or calls["failed"]):
        return ""
    cost = "cost unknown" if calls["cost_usd"] is None else dollars(calls["cost_usd"])
    if all(judge["simulated"] for judge in document["manifest"]["judges"]):
        cost += " (simulated)"
    return f"Calls: {calls['made']:,} made, {calls['cached']:,} cached, {cost}. "
