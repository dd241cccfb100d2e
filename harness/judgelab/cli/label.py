"""The command that serves the labelling page."""

import sys
from pathlib import Path
from typing import Any

import click

from judgelab.cli import shell

FILE = click.Path(dir_okay=False, path_type=Path)
ROUND = click.IntRange(1, 2**31 - 1)

sample_option = click.option(
    "--sample", type=FILE, help="Only this sample's items.  [default: the study's sample, or all]"
)


@click.command()
@shell.study_argument
@click.option("--rater", required=True, metavar="NAME", help="Whose labels these are.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port on 127.0.0.1.  [default: a free one]",
)
@click.option("--to", type=FILE, help="The CSV file to write.  [default: one that the study reads]")
@click.option("--round", type=ROUND, metavar="N", help="The round.  [default: the rater's latest]")
@sample_option
@click.option("--adjudicate", is_flag=True, help="Settle the items on which raters differ.")
@shell.store_option
def label(study: Path, port: int, store: Path, **wanted: Any) -> None:
    """Label items in a local page. Each label is saved at once; run it again to resume.

    \b
    Examples:
      judgelab label study.yaml --rater rater-1
      judgelab label study.yaml --rater rater-1 --sample pilot.csv --round 2
      judgelab label study.yaml --rater lead --adjudicate
    """
    from judgelab.cli.views.text import plain
    from judgelab.labelling import server
    from judgelab.labelling.opening import DeskRequest, open_desk
    from judgelab.store.database import Store

    with shell.working() as observer:
        listener = click.get_current_context().with_resource(server.listen(port))
        desk = open_desk(study, DeskRequest(**wanted), Store(store, observer.notice), observer)
        progress, signature = desk.progress(), desk.signature
    click.echo(server.address(listener))
    status = (
        f"{signature.rater}, {signature.role} in round {signature.round}: {progress.done:,} of "
        f"{progress.total:,} done. Labels go to {desk.file.path}. Stop with Ctrl-C."
    )
    click.echo(plain(status), err=True)
    if sys.stdin.isatty() and sys.stdout.isatty():
        click.launch(server.address(listener))
    server.serve(desk, listener)
