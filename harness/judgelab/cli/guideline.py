"""The command that prints a rubric for raters."""

import click

from judgelab.cli import shell


@click.command()
@click.argument("source", metavar="STUDY_OR_RUBRIC")
def guideline(source: str) -> None:
    """Print a rubric as a guideline for raters. Judges are given the same words.

    \b
    Examples:
      judgelab guideline study.yaml
      judgelab guideline support-reply > guideline.txt
    """
    from judgelab.cli.views import text
    from judgelab.labelling.handbook import find_rubric, handbook

    with shell.working() as observer:
        rubric = find_rubric(source, observer)
    text.screen().print(text.styled(handbook(rubric)), soft_wrap=True)
