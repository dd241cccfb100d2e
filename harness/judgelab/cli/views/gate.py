"""A gate's checks in the terminal."""

from judgelab.cli.views import text
from judgelab.cli.views.frame import calls_line, show_warnings
from judgelab.cli.views.text import styled
from judgelab.model.figures import Document, interval

_CONCLUSIONS = {
    "pass": "{judge} meets every limit.",
    "fail": "{judge} is shown to miss a limit.",
    "inconclusive": "there is not enough evidence on {judge}. Where no note says why, label more.",
}


def show_gate(document: Document) -> None:
    console = text.screen()
    show_warnings(console, document)
    rows = (
        [
            row["criterion"],
            row["stratum"] or "all",
            row["metric"]
            if row["check"] in ("threshold", "coverage")
            else f"{row['metric']} {row['check']}",
            f"{row['n']:,}",
            interval(row),
            f"{row['limit']:g}",
            text.coloured(row["outcome"]),
            row["note"] or "",
        ]
        for row in document["checks"]
    )
    console.print(
        text.table(["criterion", "stratum", "check", ">n", "value", ">limit", "outcome", ""], rows)
    )
    conclusion = _CONCLUSIONS[document["outcome"]].format(judge=document["judge"])
    console.print()
    console.print(text.coloured(document["outcome"]), styled(f": {conclusion}"), sep="")
    if calls := calls_line(document):
        console.print(styled(calls, "dim"))
