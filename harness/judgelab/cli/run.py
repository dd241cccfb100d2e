"""The commands that start a study and run it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from judgelab.cli import shell

if TYPE_CHECKING:
    from judgelab import Outcome, Run


@click.command()
@shell.study_argument
@shell.store_option
@shell.out_option
@shell.dry_run_option
@shell.test_option
@shell.scheduler_option
@shell.no_text_option
@shell.detail_option
@shell.json_option
def run(
    study: Path, store: Path, dry_run: bool, detail: bool, as_json: bool, **wanted: Any
) -> None:
    """Score what is not cached, and print the leaderboard.

    \b
    Examples:
      judgelab run study.yaml --dry-run
      judgelab run study.yaml --out results
    """
    if dry_run:
        show_dry_run(shell.ask(study, store, lambda s: s.dry_run(test=wanted["test"])), as_json)
    else:
        show_finished(shell.ask(study, store, lambda s: s.run(**wanted)), detail, as_json)


@click.command()
@click.argument("folder", metavar="[DIR]", type=shell.FOLDER, default="judgelab-demo")
@shell.store_option
@shell.out_option
@shell.detail_option
@shell.json_option
def demo(folder: Path, store: Path, out: Path | None, detail: bool, as_json: bool) -> None:
    """Write and run a simulated study. Needs no key or network.

    \b
    Example:
      judgelab demo my-demo
    """
    from judgelab.workflows.starters import write_demo

    with shell.working():
        study = write_demo(folder)
    show_finished(shell.ask(study, store, lambda s: s.run(out)), detail, as_json)


def show_finished(finished: Run, detail: bool, as_json: bool) -> None:
    if as_json:
        shell.print_json(finished.document)
    else:
        from judgelab.cli.views.stored import show_stored

        show_stored(finished.document, detail=detail, folder=finished.folder)
    shell.exit_if_partial(finished.document)


def show_dry_run(preview: Outcome, as_json: bool) -> None:
    from judgelab.cli.views.dry_run import show_preview
    from judgelab.cli.views.text import screen

    if as_json:
        shell.print_json(preview.document)
    else:
        show_preview(screen(), preview.document)
