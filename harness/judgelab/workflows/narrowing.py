"""The part of a rubric that a command was asked about."""

from dataclasses import replace

from judgelab.model.errors import InputError, quoted, suggest
from judgelab.model.rubric import Rubric
from judgelab.sdk import Metric


def narrowed(rubric: Rubric, names: tuple[str, ...], metric: Metric | None = None) -> Rubric:
    for name in names:
        if name not in rubric.criteria:
            remedy = suggest(name, rubric.criteria)
            raise InputError(f"{quoted(name)} is not a criterion of the rubric. {remedy}")
    criteria = {name: rubric.criteria[name] for name in names or rubric.criteria}
    # Skipping a criterion in silence would pass a judge that was never checked on it.
    if metric and (unfit := [n for n, each in criteria.items() if each.scale not in metric.scales]):
        raise InputError(
            f"{metric.name} does not fit {', '.join(unfit)}. "
            "Choose another metric, or name the criteria with --criterion."
        )
    return replace(rubric, criteria=criteria)
