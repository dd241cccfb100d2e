"""What `score` wrote."""

from judgelab.cli.views import text
from judgelab.cli.views.frame import calls_line, show_warnings
from judgelab.cli.views.text import styled
from judgelab.model.figures import Document, counted


def show_scoring(document: Document) -> None:
    console = text.screen()
    show_warnings(console, {**document, "notes": []})  # they were given before the calls
    verdicts = ", ".join(f"{row['n']:,} {row['status']}" for row in document["verdicts"])
    items = counted(document["items"], "item")
    console.print(styled(f"{document['judge']} on {items}: {verdicts}. Wrote {document['file']}."))
    console.print(styled(calls_line(document), "dim"))
