"""How many labels to collect."""

from pathlib import Path
from typing import Any

import click

from judgelab.cli import shell


@click.command()
@click.argument("study", type=shell.FILE, required=False)
@click.option("--margin", type=shell.POSITIVE, help="To know a figure this closely, to each side.")
@click.option("--threshold", type=shell.Number(), help="To show that a judge passes this.")
@click.option("--compare", "pair", nargs=2, metavar="A B", help="To tell two judges apart.")
@click.option("--expect", type=shell.Number(), help="The true value or gap. [default: the pilot's]")
@click.option(
    "--population", type=click.IntRange(min=1), help="How many items exist, for --margin."
)
@click.option(
    "--judge", "judges", metavar="NAME", multiple=True, help="Only this one. May be repeated."
)
@shell.criterion_option
@click.option("--metric", help="[default: the ranking metric]")
@click.option(
    "--raters", type=click.IntRange(min=1), default=1, show_default=True, help="For each item."
)
@click.option("--cost-per-label", type=shell.Number(min=0), help="In any currency.")
@shell.store_option
@shell.json_option
def plan(study: Path | None, store: Path, as_json: bool, **wanted: Any) -> None:
    """Work out the labels that a question needs, and their cost.

    With a STUDY, its labels serve as the pilot. Without one, --margin is for a proportion and
    --threshold for a correlation. Plans are for 95% intervals and 80% power.

    \b
    Examples:
      judgelab plan --margin 0.05 --raters 3 --cost-per-label 0.4
      judgelab plan --threshold 0.7 --expect 0.76
      judgelab plan judgelab-demo/study.yaml --compare slick steady --expect 0.1
    """
    from judgelab.analysis.planning import Aim
    from judgelab.cli.views.plan import show_plan
    from judgelab.store.database import Store
    from judgelab.workflows.plan import PlanRequest, plan_by_formula, plan_from_pilot

    questions = {name: wanted.pop(name) for name in ("margin", "threshold", "pair")}
    if sum(value is not None for value in questions.values()) != 1:
        raise click.UsageError("Give one of --margin, --threshold and --compare.")
    aim = Aim(**questions, expect=wanted.pop("expect"), population=wanted.pop("population"))
    if aim.population and aim.margin is None:
        raise click.UsageError("--population is for --margin only. Leave it out.")
    request = PlanRequest(aim=aim, **wanted)
    with shell.working() as observer:
        if study is None:
            document = plan_by_formula(request)
        else:
            document = plan_from_pilot(study, request, Store(store, observer.notice), observer)
    if as_json:
        shell.print_json(document)
    else:
        show_plan(document)
    shell.exit_if_partial(document)
