"""The probes of bias and stability."""

from pathlib import Path
from typing import Any

import click

from judgelab.cli import shell
from judgelab.cli.run import show_dry_run, show_finished


@click.command()
@shell.study_argument
@click.option(
    "--probe", "probes", metavar="NAME", multiple=True, help="Only this one. May be repeated."
)
@shell.judge_option
@shell.store_option
@shell.out_option
@shell.dry_run_option
@shell.no_text_option
@shell.detail_option
@shell.json_option
def probe(
    study: Path, store: Path, dry_run: bool, detail: bool, as_json: bool, **wanted: Any
) -> None:
    """Measure each judge's biases and stability.

    Position, length, self-preference, stability, injection and the use of the scale. Some ask live
    judges about edited items, so look at --dry-run first. `judgelab plugins` lists the probes.

    \b
    Examples:
      judgelab probe judgelab-demo/study.yaml --dry-run
      judgelab probe judgelab-demo/study.yaml --judge lenient --probe leniency
    """
    if dry_run:
        chosen = {name: wanted[name] for name in ("probes", "judges")}
        show_dry_run(shell.ask(study, store, lambda s: s.dry_probe(**chosen)), as_json)
    else:
        show_finished(shell.ask(study, store, lambda s: s.probe(**wanted)), detail, as_json)
