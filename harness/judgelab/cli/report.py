"""A past run's report."""

from pathlib import Path

import click

from judgelab.cli import shell


@click.command()
@click.argument("run", default="latest")
@click.option(
    "--format",
    "formats",
    metavar="NAME",
    multiple=True,
    help="html, markdown, csv, parquet, json, judgments, or a plugin's. May be repeated.  "
    "[default: html]",
)
@click.option("--out", type=shell.FOLDER, help="Where it goes.  [default: runs/RUN]")
@shell.no_text_option
@shell.store_option
@shell.json_option
def report(
    run: str, formats: tuple[str, ...], out: Path | None, text: bool, store: Path, as_json: bool
) -> None:
    """Write a past run's report again. Needs no call, and none of its files.

    RUN is an id, the start of one, or by default "latest".

    \b
    Examples:
      judgelab report --no-text --out public
      judgelab report latest --format markdown --format parquet
    """
    from judgelab import load_run
    from judgelab.model.result import RESULT_FORMAT

    with shell.working() as observer:
        past = load_run(run, store=store, observer=observer)
        files = [str(path) for path in past.report(*formats, out=out, text=text)]
    if as_json:
        shell.print_json({"format": RESULT_FORMAT, "run_id": past.id, "files": files})
    else:
        click.echo("\n".join(files))
