"""The command that writes a spreadsheet for each rater."""

from pathlib import Path
from typing import Any

import click

from judgelab.cli import shell
from judgelab.cli.label import ROUND, sample_option


@click.command()
@shell.study_argument
@click.option(
    "--rater", "raters", required=True, multiple=True, metavar="NAME", help="Once for each rater."
)
@click.option(
    "--overlap",
    type=click.IntRange(min=1),
    metavar="K",
    help="How many raters get each item.  [default: all]",
)
@click.option("--to", type=shell.FOLDER, required=True, help="The folder for the sheets.")
@sample_option
@click.option(
    "--seed", type=click.IntRange(min=0), metavar="S", help="Who gets what.  [default: the study's]"
)
@click.option("--round", type=ROUND, metavar="N", help="The round.  [default: the study's latest]")
@shell.store_option
@shell.json_option
def sheets(study: Path, store: Path, as_json: bool, **wanted: Any) -> None:
    """Write a spreadsheet for each rater. Filled in, they read back as labels.

    \b
    Example:
      judgelab sheets study.yaml --rater r1 --rater r2 --rater r3 --overlap 2 --to sheets
    """
    from judgelab.cli.views import text
    from judgelab.labelling.sheets import SheetsRequest, write_sheets
    from judgelab.store.database import Store

    with shell.working() as observer:
        request = SheetsRequest(**wanted)
        document = write_sheets(study, request, Store(store, observer.notice), observer)
    if as_json:
        shell.print_json(document)
        return
    rows = [[s["rater"], str(s["round"]), f"{s['items']:,}", s["file"]] for s in document["sheets"]]
    text.screen().print(text.table(["rater", ">round", ">items", "file"], rows))
