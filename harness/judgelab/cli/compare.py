"""The A/B test."""

from pathlib import Path

import click

from judgelab.cli import shell


@click.command()
@shell.study_argument
@click.argument("a")
@click.argument("b")
@shell.test_option
@shell.store_option
@shell.detail_option
@shell.json_option
def compare(
    study: Path, a: str, b: str, test: bool, store: Path, detail: bool, as_json: bool
) -> None:
    """Test which of two judges agrees better with the raters.

    \b
    Example:
      judgelab compare judgelab-demo/study.yaml slick steady
    """
    from judgelab.cli.views.compare import show_comparison

    document = shell.ask(study, store, lambda study: study.compare(a, b, test=test)).document
    if as_json:
        shell.print_json(document)
    else:
        show_comparison(document, detail=detail)
    shell.exit_if_partial(document)
