"""Population means."""

from pathlib import Path
from typing import Any

import click

from judgelab.cli import shell
from judgelab.cli.run import show_finished


@click.command()
@shell.study_argument
@click.option(
    "--between",
    nargs=2,
    multiple=True,
    metavar="A B",
    help="Two strata, for A minus B. May be repeated.  [default: those of a field that has two]",
)
@shell.judge_option
@shell.store_option
@shell.out_option
@shell.no_text_option
@shell.detail_option
@shell.json_option
def estimate(study: Path, store: Path, detail: bool, as_json: bool, **wanted: Any) -> None:
    """Estimate the raters' mean over all items, from a few labels.

    The judge scores every item, and the labels correct it. They must be a probability sample.

    \b
    Example:
      judgelab estimate judgelab-demo/study.yaml --between issue_type=refund issue_type=billing
    """
    show_finished(shell.ask(study, store, lambda s: s.estimate(**wanted)), detail, as_json)
