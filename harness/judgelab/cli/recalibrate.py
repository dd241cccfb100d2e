"""Score maps and panels."""

from pathlib import Path
from typing import Any

import click

from judgelab.cli import shell
from judgelab.cli.run import show_finished


@click.command()
@shell.study_argument
@shell.judge_option
@click.option(
    "--method",
    default="auto",
    show_default=True,
    help="What to save, where it applies: offset, quantile, isotonic or threshold for a judge; "
    "vote, mean, blend or the like for the panel.",
)
@shell.store_option
@shell.out_option
@shell.no_text_option
@shell.detail_option
@shell.json_option
def recalibrate(study: Path, store: Path, detail: bool, as_json: bool, **wanted: Any) -> None:
    """Fit score maps and panels, and show their held-out gains.

    Each is saved in the run's folder, to be used as a judge of `type: mapped`.

    \b
    Example:
      judgelab recalibrate judgelab-demo/study.yaml --judge lenient --out fitted
    """
    show_finished(shell.ask(study, store, lambda s: s.recalibrate(**wanted)), detail, as_json)
