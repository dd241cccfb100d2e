"""The labels as data for others."""

from pathlib import Path
from typing import Any

import click

from judgelab.cli import shell


@click.command()
@shell.study_argument
@click.option("--to", type=shell.FILE, required=True, help="The .jsonl or .csv file to write.")
@click.option("--pairs", is_flag=True, help="Write prompt, chosen and rejected, for DPO trainers.")
@shell.criterion_option
@click.option(
    "--prompt", metavar="FIELD", multiple=True, help="[default: every field but the response]"
)
@click.option(
    "--response", metavar="FIELD", help="What was scored. [default: the rubric's last field]"
)
@click.option(
    "--min-gap",
    type=shell.POSITIVE,
    help="Between two scores. [default: a quarter of the scale, and at least one level]",
)
@shell.store_option
@shell.json_option
def export(study: Path, store: Path, as_json: bool, **wanted: Any) -> None:
    """Write the labels as a golden set, or as preference pairs.

    \b
    Examples:
      judgelab export study.yaml --to golden.jsonl
      judgelab export study.yaml --pairs --criterion accuracy --prompt context --to dpo.jsonl
    """
    from judgelab.cli.views.text import plain
    from judgelab.store.database import Store
    from judgelab.workflows.export import ExportRequest, export_labels

    if not wanted["pairs"] and any(wanted[name] for name in ("prompt", "response", "min_gap")):
        raise click.UsageError("--prompt, --response and --min-gap are for --pairs. Add it.")
    with shell.working() as observer:
        done = export_labels(
            study, ExportRequest(**wanted), Store(store, observer.notice), observer
        )
    if as_json:
        shell.print_json(done)
        return
    what = f"pairs from {done['labelled']:,} labelled items" if wanted["pairs"] else "labels"
    lines = [*done["notes"], f"Wrote {done['rows']:,} {what} to {done['file']}."]
    if done["tied"]:
        lines.append(
            f"Tied, and so without a score: {done['tied']:,}. `label --adjudicate` settles them."
        )
    click.echo(plain("\n".join(lines)))
