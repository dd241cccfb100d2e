"""Past runs."""

from pathlib import Path

import click

from judgelab.cli import shell


@click.command()
@click.argument("run", required=False)
@shell.store_option
@shell.detail_option
@shell.json_option
def runs(run: str | None, store: Path, detail: bool, as_json: bool) -> None:
    """List past runs, or reopen one. Its files are not needed.

    RUN is an id, the start of one, or "latest".

    \b
    Examples:
      judgelab runs
      judgelab runs latest --detail
    """
    if run is not None:
        _reopen(run, store, detail, as_json)
    elif detail:
        raise click.UsageError("--detail is for one run. Name it, such as `latest`.")
    else:
        _list(store, as_json)


def _list(store: Path, as_json: bool) -> None:
    from judgelab import list_runs
    from judgelab.cli.views.listings import show_runs
    from judgelab.model.result import RESULT_FORMAT

    with shell.working() as observer:
        found = list_runs(store=store, observer=observer).to_dicts()
    if as_json:
        shell.print_json({"format": RESULT_FORMAT, "runs": found})
    else:
        show_runs(found, store)


def _reopen(run: str, store: Path, detail: bool, as_json: bool) -> None:
    from judgelab import load_run
    from judgelab.cli.views.stored import show_stored

    with shell.working() as observer:
        document = load_run(run, store=store, observer=observer).document
    if as_json:
        shell.print_json(document)
    else:
        show_stored(document, detail=detail, folder=None)
