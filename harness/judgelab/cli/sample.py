"""Choosing items to label."""

from collections import Counter
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from judgelab.cli import shell

_OF_HARD_ITEMS = ("by", "highest", "judges", "criteria")
_UNUSED_OPTIONS = {
    "random": ("mix", "allocation", *_OF_HARD_ITEMS),
    "stratified": ("mix", *_OF_HARD_ITEMS),
    "hard": ("mix", "allocation"),
}


@click.command()
@shell.study_argument
@click.option("--size", type=click.IntRange(min=1), required=True, help="How many items.")
@click.option("--to", type=shell.FILE, required=True, help="The CSV file to write.")
@click.option(
    "--method", default="random", show_default=True, help="random, stratified, hard or mixed."
)
@click.option("--seed", type=click.IntRange(min=0), help="[default: the study's, or 0]")
@click.option(
    "--allocation",
    type=click.Choice(["proportional", "equal"]),
    default="proportional",
    show_default=True,
    help="How strata share their places.",
)
@click.option(
    "--mix",
    type=shell.Number(min=0),
    nargs=3,
    default=(50, 30, 20),
    show_default=True,
    help="The parts of a mixed sample: random, stratified, hard.",
)
@click.option("--by", help="What is hard: a low `score`, `disagreement`, or a low numeric field.")
@click.option("--highest", is_flag=True, help="High scores or values are the hard ones.")
@click.option(
    "--judge", "judges", metavar="NAME", multiple=True, help="Whose scores count. [default: all]"
)
@shell.criterion_option
@click.option("--unlabelled", is_flag=True, help="Leave out items that have a label.")
@click.option(
    "--within", metavar="FIELD=VALUE", multiple=True, help="Draw only from these, such as a month."
)
@click.option("--top-up", type=shell.FILE, help="An earlier sample to enlarge to --size.")
@shell.store_option
@shell.json_option
def sample(study: Path, store: Path, as_json: bool, **wanted: Any) -> None:
    """Choose items to label, and record the chance that each had.

    \b
    Examples:
      judgelab sample study.yaml --size 200 --method mixed --seed 1 --to sample.csv
      judgelab sample study.yaml --size 50 --within date=2026-03 --unlabelled --to march.csv
    """
    from judgelab.cli.views.text import plain
    from judgelab.store.database import Store
    from judgelab.workflows.sampling import DrawRequest, draw_sample

    _refuse_unused_options(wanted["method"])
    if not any(wanted["mix"]):
        raise click.UsageError("--mix has no part above 0. Raise one.")
    with shell.working() as observer:
        drawn = draw_sample(study, DrawRequest(**wanted), Store(store, observer.notice), observer)
    if as_json:
        shell.print_json(drawn)
        return
    arms = Counter(row["arm"] or "earlier" for row in drawn["sample"])
    parts = ", ".join(f"{count:,} {arm}" for arm, count in arms.most_common())
    advice = (
        "Hard items alone describe no population: use them to test the rubric."
        if set(arms) == {"hard"}
        else "Name the file under `sample` in the study, so that estimates allow for the draw."
    )
    summary = (
        f"Wrote {wanted['size']:,} of {drawn['population']:,} items to {drawn['file']}: {parts}."
    )
    click.echo(plain("\n".join([*drawn["notes"], summary, advice])))


def _refuse_unused_options(method: str) -> None:
    """Else `--allocation equal` alone would give a random sample, and say nothing."""
    context = click.get_current_context()
    for option in context.command.params:
        unused = option.name in _UNUSED_OPTIONS.get(method, ())
        if unused and context.get_parameter_source(option.name or "") != ParameterSource.DEFAULT:
            raise click.UsageError(
                f"--method {method} does not use {option.opts[0]}. Name a --method that does."
            )
