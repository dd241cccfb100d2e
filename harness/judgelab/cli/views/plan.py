"""A labelling plan in the terminal."""

from judgelab.cli.views import text
from judgelab.cli.views.frame import show_warnings
from judgelab.model.figures import NONE, Document, number, whole


def show_plan(document: Document) -> None:
    console = text.screen()
    show_warnings(console, document)
    rows = (
        [
            row["criterion"] or "",
            row["judge"] or "",
            row["metric"],
            number(row["pilot_value"]),
            *(whole(row[key]) for key in ("pilot_items", "items", "more_labels")),
            NONE if row["cost"] is None else f"{row['cost']:,.2f}",
            row["undefined"] or "",
        ]
        for row in document["plan"]
    )
    headings = ["criterion", "judge", "metric", ">pilot", ">its items", ">items in all"]
    console.print(text.table([*headings, ">labels to add", ">cost", ""], rows))
