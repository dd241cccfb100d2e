"""A stored result, as the command that made it shows it."""

from pathlib import Path

from judgelab.cli.views.drift import show_drift
from judgelab.cli.views.population import show_population
from judgelab.cli.views.probes import show_probes
from judgelab.cli.views.recalibration import show_recalibration
from judgelab.cli.views.run import show_run
from judgelab.model.figures import Document

_VIEWS = {
    "estimate": show_population,
    "monitor": show_drift,
    "probe": show_probes,
    "recalibrate": show_recalibration,
}


def show_stored(document: Document, *, detail: bool, folder: Path | None) -> None:
    _VIEWS.get(document["manifest"]["command"], show_run)(document, detail=detail, folder=folder)
