"""The commands that start a study and run it."""

from pathlib import Path

import click

from judgelab.cli import shell

_out_option = click.option(
    "--out", type=shell.FOLDER, help="Where the result files go.  [default: a new folder in runs/]"
)


@click.command()
@shell.study_argument
@shell.store_option
@_out_option
@click.option("--dry-run", is_flag=True, help="Show the calls, their likely cost and one prompt.")
@shell.no_text_option
@shell.detail_option
@shell.json_option
def run(
    study: Path,
    store: Path,
    out: Path | None,
    dry_run: bool,
    text: bool,
    detail: bool,
    as_json: bool,
) -> None:
    """Score what is not cached, and print the leaderboard.

    \b
    Examples:
      judgelab run study.yaml --dry-run
      judgelab run study.yaml --out results
    """
    if dry_run:
        _preview(study, store, as_json)
    else:
        _run(study, store, out, detail, as_json, text)


@click.command()
@click.argument("folder", metavar="[DIR]", type=shell.FOLDER, default="judgelab-demo")
@shell.store_option
@_out_option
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
    _run(study, store, out, detail, as_json)


def _run(
    study: Path, store: Path, out: Path | None, detail: bool, as_json: bool, text: bool = True
) -> None:
    finished = shell.ask(study, store, lambda study: study.run(out, text=text))
    if as_json:
        shell.print_json(finished.document)
    else:
        from judgelab.cli.views.run import show_run

        show_run(finished.document, detail=detail, folder=finished.folder)
    shell.exit_if_partial(finished.document)


def _preview(study: Path, store: Path, as_json: bool) -> None:
    from judgelab.cli.views.dry_run import show_preview
    from judgelab.cli.views.text import screen

    preview = shell.ask(study, store, lambda study: study.dry_run()).document
    if as_json:
        shell.print_json(preview)
    else:
        show_preview(screen(), preview)
