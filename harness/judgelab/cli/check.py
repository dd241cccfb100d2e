"""The command that checks a study without making a call."""

from pathlib import Path

import click

from judgelab.cli import shell
from judgelab.model.errors import InputError


@click.command()
@shell.study_argument
@shell.store_option
@shell.json_option
def check(study: Path, store: Path, as_json: bool) -> None:
    """List every problem of a study, or show what was understood. Makes no call.

    \b
    Example:
      judgelab check study.yaml
    """
    from judgelab import Study
    from judgelab.model.result import RESULT_FORMAT

    with shell.working() as observer:
        try:
            document = Study.load(study, store=store, observer=observer).check().document
        except InputError as error:
            document = {"format": RESULT_FORMAT, "problems": list(error.problems)}
            for problem in error.problems:
                observer.notice(problem)
    if as_json:
        shell.print_json(document)
    if document["problems"]:
        raise click.exceptions.Exit(shell.BAD_INPUT)
    if not as_json:
        from judgelab.cli.views.check import show_check

        show_check(document)
