"""The command that starts a user's own study."""

import shlex
from pathlib import Path

import click

from judgelab.cli import shell
from judgelab.model.errors import InputError


@click.command()
@click.argument("folder", metavar="[DIR]", type=shell.FOLDER, default=".")
@click.option("--from", "file", metavar="FILE", help="Your own sheet or export, a glob or a URL.")
@click.option("--encoding", help="Of that file, if it is not UTF-8.")
def init(folder: Path, file: str | None, encoding: str | None) -> None:
    """Start your own study. It is made from your file, or from examples that run as they are.

    \b
    Examples:
      judgelab init my-study
      judgelab init --from ratings.xlsx my-study
    """
    if file is not None:
        _from_file(file, folder, encoding)
    elif encoding:
        raise click.UsageError("--encoding is about the file that --from names.")
    else:
        _from_examples(folder)


def _from_examples(folder: Path) -> None:
    from judgelab.workflows.starters import write_starter

    with shell.working():
        study = write_starter(folder)
    click.echo(f"Wrote study.yaml, rubric.yaml, items.csv and labels.csv in {folder}.")
    click.echo("Replace the placeholder items, labels and judge with your own, then:")
    click.echo(f"  judgelab run {shlex.quote(str(study))}")


def _from_file(file: str, folder: Path, encoding: str | None) -> None:
    from judgelab.cli.views.draft import show_draft
    from judgelab.workflows.drafting import write_study_for

    with shell.working() as observer:
        drafted = write_study_for(file, folder, encoding, observer)
    click.echo(f"Wrote study.yaml and rubric.yaml in {folder}.\n")
    show_draft(drafted.draft, drafted.notes)
    study = shlex.quote(str(drafted.study))
    if not drafted.problems:
        click.echo(f"\nNext:\n  judgelab check {study}\n  judgelab run {study}")
        return
    with shell.working():
        raise InputError(*drafted.problems, f"Mend these, then: judgelab check {study}")
