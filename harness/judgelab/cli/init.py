"""The command that starts a user's own study."""

import shlex
from pathlib import Path

import click

from judgelab.cli import shell


@click.command()
@click.argument("folder", metavar="[DIR]", type=shell.FOLDER, default=".")
def init(folder: Path) -> None:
    """Start your own study, from files that run as they are.

    \b
    Example:
      judgelab init my-study
    """
    from judgelab.workflows.starters import write_starter

    with shell.working():
        study = write_starter(folder)
    click.echo(f"Wrote study.yaml, rubric.yaml, items.csv and labels.csv in {folder}.")
    click.echo("Replace the placeholder items, labels and judge with your own, then:")
    click.echo(f"  judgelab run {shlex.quote(str(study))}")
