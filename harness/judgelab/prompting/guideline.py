"""A criterion as text. Judges and raters are given the same words."""

from collections.abc import Iterable

from judgelab.model.rubric import Criterion, Example, Scale
from judgelab.prompting.material import readable, tags_for

_PAIRWISE_ANCHORS = {
    "a": "Candidate a is better.",
    "b": "Candidate b is better.",
    "tie": "Neither is better than the other.",
}


def guideline(criterion: Criterion) -> str:
    """The question, the scale with its anchors, then any rules, edge cases and examples."""
    rules = (f"{number}. {rule}" for number, rule in enumerate(criterion.rules, start=1))
    sections = [
        f"Criterion: {criterion.name}\nQuestion: {criterion.question.strip()}",
        _scale(criterion),
        _section("Decision rules, in order:", rules),
        _section("Edge cases:", (f"- {case}" for case in criterion.edge_cases)),
        *(_example(example, criterion) for example in criterion.examples),
    ]
    return "\n\n".join(filter(None, sections))


def _scale(criterion: Criterion) -> str:
    if criterion.range:
        points = (f"- {point}: {meaning}" for point, meaning in criterion.anchors.items())
        return "\n".join([f"Scale: any number from {criterion.describe_scale()}.", *points])
    defaults = _PAIRWISE_ANCHORS if criterion.scale is Scale.PAIRWISE else {}
    meanings = {
        level: criterion.anchors.get(level) or defaults.get(level) for level in criterion.levels
    }
    return _section(
        "Levels, lowest first:" if criterion.scale is Scale.ORDINAL else "Levels:",
        (f"- {level}: {text}" if text else f"- {level}" for level, text in meanings.items()),
    )


def _example(example: Example, criterion: Criterion) -> str:
    lines = [
        f"{tag}: {readable(example.fields[name]).strip()}"
        for name, tag in tags_for(example.fields, criterion.sides).items()
        if name in example.fields
    ]
    why = [f"Why: {example.why}"] if example.why else []
    return "\n".join([f"Example, scored {example.score}:", *map(_indented, [*lines, *why])])


def _indented(text: str) -> str:
    return "  " + text.strip().replace("\n", "\n    ")


def _section(heading: str, lines: Iterable[str]) -> str:
    body = "\n".join(line.strip() for line in lines)
    return f"{heading}\n{body}" if body else ""
