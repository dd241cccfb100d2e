"""An A/B test in the terminal."""

from rich.console import Console
from rich.text import Text

from judgelab.cli.views import text
from judgelab.cli.views.frame import calls_line, show_warnings
from judgelab.cli.views.text import styled
from judgelab.model.figures import Document, interval, number, p_value, percent, where

_ITEMS_ON_THE_FIRST_SCREEN = 3


def show_comparison(document: Document, *, detail: bool) -> None:
    console = text.screen()
    title = f"A is {document['a']}, B is {document['b']}"
    console.print(
        styled(title, "bold") + Text(": on the items that both judged, 95% intervals", "not bold")
    )
    show_warnings(console, document)
    for criterion in document["criteria"]:
        console.print()
        _show_criterion(console, document, criterion, detail)
    console.print()
    more = "" if detail else "Every stratum: --detail"
    console.print(styled(f"{calls_line(document)}{more}", "dim"))


def _show_criterion(
    console: Console, document: Document, criterion: Document, detail: bool
) -> None:
    name = criterion["criterion"]
    rows = where(document["comparisons"], criterion=name)
    overall = where(rows, stratum="", metric=criterion["metric"])[0]
    console.print(
        styled(name, "bold") + styled(f": {_conclusion(overall)}{_coverage(criterion)}", "not bold")
    )
    shown = [
        row
        for metric in dict.fromkeys(row["metric"] for row in rows)
        for row in where(rows, metric=metric)
        if detail or not row["stratum"] or (row["better"] and metric == overall["metric"])
    ]
    headings = ["metric, stratum", ">n", ">A", ">B", "A minus B", ">p", ">Holm", "better"]
    console.print(text.table(headings, map(_cells, shown)))
    items = where(document["differences"], criterion=name)[
        : None if detail else _ITEMS_ON_THE_FIRST_SCREEN
    ]
    if items:
        cells = (
            [r["item_id"], r["human"], r["a"], r["b"], r["closer"] or "neither"] for r in items
        )
        console.print(text.table(["they differ most on", ">raters", ">A", ">B", "closer"], cells))


def _cells(row: Document) -> list[str]:
    winner = {row["a"]: "A", row["b"]: "B", None: "too few" if row["too_few"] else ""}
    return [
        f"  {row['stratum']}" if row["stratum"] else row["metric"],
        f"{row['n']:,}",
        number(row["value_a"]),
        number(row["value_b"]),
        interval(row, "difference", signed=True, digits=3),
        p_value(row["p"]),
        p_value(row["p_adjusted"]),
        winner[row["better"]],
    ]


def _conclusion(row: Document) -> str:
    if row["better"]:
        return f"{row['better']} is better by {row['metric']}."
    if row["p"] is None:
        return f"no test, as {row['undefined'] or 'all items are in one cluster'}."
    if row["too_few"]:
        return "no winner, as they share too few items or clusters."
    if not row["detectable"]:
        return "no winner, as their scores do not differ."
    needed = row["labels_needed"]
    settle = f"; one of the size seen takes about {needed:,}" if needed else ""
    return f"no winner. {row['n']:,} labels can find a gap of {row['detectable']:.2g}{settle}."


def _coverage(criterion: Document) -> str:
    a, b = criterion["coverage_a"], criterion["coverage_b"]
    return "" if a == b and a in (1, None) else f" Valid judgments: A {percent(a)}, B {percent(b)}."
