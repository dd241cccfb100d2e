"""The raters alone."""

from pathlib import Path

import click

from judgelab.cli import shell


@click.command()
@shell.study_argument
@shell.store_option
@shell.detail_option
@shell.json_option
def agreement(study: Path, store: Path, detail: bool, as_json: bool) -> None:
    """Show how far the raters agree. Calls no judge.

    \b
    Example:
      judgelab agreement judgelab-demo/study.yaml
    """
    from judgelab.cli.views.agreement import show_agreement

    document = shell.ask(study, store, lambda study: study.agreement()).document
    if as_json:
        shell.print_json(document)
    else:
        show_agreement(document, detail=detail)
