"""The development and test split."""

from pathlib import Path

import click

from judgelab.cli import shell


@click.command()
@shell.study_argument
@click.option(
    "--test",
    "share",
    type=shell.Number(min=0, max=1, min_open=True, max_open=True),
    help="The share of items to hold back.  [default: as before, or 0.4]",
)
@shell.store_option
@shell.json_option
def split(study: Path, share: float | None, store: Path, as_json: bool) -> None:
    """Hold back a test side, by cluster and stratum.

    Writes the file that the study names, as in `split: split.csv`. Run it again after adding
    items: those that have a side keep it.

    \b
    Example:
      judgelab split study.yaml --test 0.5
    """
    from judgelab.cli.views.text import plain
    from judgelab.store.database import Store
    from judgelab.workflows.split.drawing import draw_split

    with shell.working() as observer:
        drawn = draw_split(study, share, Store(store, observer.notice), observer)
    if as_json:
        shell.print_json(drawn)
        return
    sides = (
        f"{r['side']}: {r['items']:,} items, {r['labelled']:,} labelled" for r in drawn["sides"]
    )
    summary = f"Gave {drawn['added']:,} items a side in {drawn['file']}. Keep it with the study."
    click.echo(plain("\n".join([*drawn["notes"], summary, *sides])))
