"""Past runs."""

from pathlib import Path

import click

from judgelab.cli import shell


@click.command()
@click.argument("run", required=False)
@shell.store_option
@click.option("--out", type=shell.FOLDER, help="Write the run's files again, here.")
@shell.detail_option
@shell.json_option
def runs(run: str | None, store: Path, out: Path | None, detail: bool, as_json: bool) -> None:
    """List past runs, or reopen one. Its files are not needed.

    RUN is an id, the start of one, or "latest".

    \b
    Examples:
      judgelab runs
      judgelab runs latest --detail
    """
    if run is None and (out or detail):
        raise click.UsageError("--out and --detail are for one run. Name it, such as `latest`.")
    if run is None:
        _list(store, as_json)
    else:
        _reopen(run, store, out, detail, as_json)


def _list(store: Path, as_json: bool) -> None:
    from judgelab.cli.views.listings import show_runs
    from judgelab.model.result import RESULT_FORMAT
    from judgelab.store.database import Store
    from judgelab.workflows.history import past_runs

    with shell.working() as observer:
        found = past_runs(Store(store, observer.notice))
    if as_json:
        shell.print_json({"format": RESULT_FORMAT, "runs": found})
    else:
        show_runs(found, store)


def _reopen(run: str, store: Path, out: Path | None, detail: bool, as_json: bool) -> None:
    from judgelab.cli.views.run import show_run
    from judgelab.registry.discovery import Registry
    from judgelab.store.database import Store
    from judgelab.workflows.history import past_run
    from judgelab.workflows.reporting import write_reports

    with shell.working() as observer:
        result = past_run(Store(store, observer.notice), run)
        if out:
            write_reports(result, out, Registry(observer.notice).reports.values(), observer)
    if as_json:
        shell.print_json(result.document)
    else:
        show_run(result.document, detail=detail, folder=out)
