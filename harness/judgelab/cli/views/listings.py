"""Plain lists: past runs, and what the plugins offer."""

from collections.abc import Sequence
from pathlib import Path

from judgelab.cli.views import text
from judgelab.model.figures import Document

_MOST_JUDGES_NAMED = 4


def show_runs(runs: Sequence[Document], store: Path) -> None:
    if not runs:
        text.screen().print(text.styled(f"There are no runs in {store}."))
        return
    rows = (
        [run["run_id"], run["study"], _judges(run["judges"]), "partial" * run["partial"]]
        for run in runs
    )
    text.screen().print(text.table(["run (UTC)", "study", "judges", ""], rows))


def show_components(components: Sequence[Document]) -> None:
    rows = ([each["kind"], each["name"], each["origin"], each["summary"]] for each in components)
    text.screen().print(text.table(["kind", "name", "from", "summary"], rows))


def _judges(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= _MOST_JUDGES_NAMED else f"{len(names)} judges"
