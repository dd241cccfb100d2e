"""The population's means, three ways."""

from pathlib import Path

from rich.console import Console

from judgelab.cli.views import text
from judgelab.cli.views.frame import closing_line, show_warnings
from judgelab.cli.views.text import styled
from judgelab.model.figures import Document, interval, where, whole
from judgelab.model.sentences import gap_in_words, quantity

_MOST_STRATA = 8


def show_population(document: Document, *, detail: bool, folder: Path | None) -> None:
    console, name = text.screen(), document["manifest"]["study"]["name"]
    console.print(styled(f"{name}: what the raters would say of every item, 95% intervals", "bold"))
    show_warnings(console, document)
    keys = ("criterion", "level", "judge")
    for values in dict.fromkeys(tuple(row[key] for key in keys) for row in document["population"]):
        wanted = dict(zip(keys, values, strict=True))
        rows = where(document["population"], **wanted)
        console.print()
        console.print(
            styled(f"{wanted['criterion']}, {quantity(rows[0])}, by {wanted['judge']}", "bold")
        )
        _show_rows(console, rows, detail)
        for gap in where(document["population_gaps"], method="corrected", **wanted):
            console.print(styled(gap_in_words(gap)))
    console.print()
    console.print(closing_line(document, folder, detail))


def _show_rows(console: Console, rows: list[Document], detail: bool) -> None:
    found = {(row["stratum"], row["method"]): row for row in rows}
    corrected = where(rows, method="corrected")
    shown = corrected if detail or len(corrected) <= _MOST_STRATA + 1 else corrected[:1]
    cells = (
        [
            row["stratum"] or "all",
            f"{row['n']:,}/{row['items']:,}",
            *(interval(found[row["stratum"], each]) for each in ("humans", "judge", "corrected")),
            whole(row["labels_saved"]),
        ]
        for row in shown
    )
    headings = ["", ">labelled", "humans alone", "judge alone", "corrected", ">saved"]
    console.print(text.table(headings, cells))
