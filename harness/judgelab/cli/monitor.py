"""Drift: period by period, and of a provider's model."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from judgelab.cli import shell
from judgelab.cli.run import show_finished


@click.command()
@shell.study_argument
@click.option("--period", metavar="FIELD", required=True, help="Holds a period's name, or a date.")
@click.option("--every", type=click.Choice(["week", "month"]), help="How to group dates.")
@click.option("--baseline", metavar="PERIOD", help="Pool all up to this one.  [default: the first]")
@click.option(
    "--floor", type=shell.Number(), help="Alarm when agreement is worse than this instead."
)
@click.option("--latest", is_flag=True, help="Only the latest period decides the exit code.")
@shell.judge_option
@shell.store_option
@shell.out_option
@shell.no_text_option
@shell.detail_option
@shell.json_option
def monitor(study: Path, store: Path, detail: bool, as_json: bool, **wanted: Any) -> None:
    """Watch agreement and bias for drift. Exits 1 on an alarm, 3 if nothing can be tested.

    A steady judge raises a false alarm in about 5% of years.

    \b
    Example:
      judgelab monitor study.yaml --period date --every month --latest
    """
    finished = shell.ask(study, store, lambda s: s.monitor(**wanted))
    show_finished(finished, detail, as_json)
    _exit(finished.document)


@click.command()
@shell.study_argument
@click.argument("judge")
@click.option(
    "--items", type=click.IntRange(2), default=50, show_default=True, help="Each is asked twice."
)
@shell.store_option
@shell.json_option
def recheck(study: Path, judge: str, items: int, store: Path, as_json: bool) -> None:
    """Ask a live judge again, past the cache. Exits 1 if it has changed.

    The items are those with the oldest replies, and those replies are kept.

    \b
    Example:
      judgelab recheck judgelab-demo/study.yaml steady
    """
    from judgelab.cli.views.drift import show_recheck

    outcome = shell.ask(study, store, lambda s: s.recheck(judge, items=items))
    (shell.print_json if as_json else show_recheck)(outcome.document)
    shell.exit_if_partial(outcome.document)
    _exit(outcome.document)


def _exit(document: Mapping[str, Any]) -> None:
    sys.exit(1 if document["alarm"] else 0 if document["tested"] else 3)
