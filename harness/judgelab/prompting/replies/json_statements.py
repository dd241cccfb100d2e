"""The verdicts that a JSON object states. What its reasoning quotes is never one of them."""

import re
from collections.abc import Iterator

from judgelab.model.judgment import Judgment
from judgelab.model.rubric import Criterion, as_number, fold
from judgelab.prompting.replies.booleans import boolean_verdict
from judgelab.prompting.replies.lenient_json import Members
from judgelab.prompting.replies.other_scales import numeric_bounds
from judgelab.prompting.replies.statements import (
    LOOSE_WORDS,
    OUT_OF_SCALE,
    UNPARSEABLE,
    VERDICT_WORDS,
    Statement,
    Weight,
    scored,
)
from judgelab.prompting.replies.values import Values, field_verdict

_DEEPEST = 4
_FINAL_KEYS = {f"{kind}{word}" for kind in ("final", "overall") for word in VERDICT_WORDS}
_REASONING_KEYS = ("reasoning", "reason", "explanation", "rationale", "justification", "feedback")
_WRAPPERS = {*LOOSE_WORDS, "verdict", "response", "output", "data", "properties", "arguments"}
_JOINT_WRAPPERS = {"criteria", "scores", "ratings", "results", "evaluations"}
_MAXIMUM_KEYS = ("maxscore", "max", "outof", "scale")


def json_statements(
    members: Members, criterion: Criterion, position: int, *, joint: bool, depth: int = 0
) -> Iterator[Statement]:
    """In a `joint` reply, about several criteria, only what names this criterion counts."""
    if depth > _DEEPEST:
        return
    pairs = [(_plain(key), value) for key, value in members]
    name = _plain(criterion.name)
    subject = next((value for key, value in pairs if key == "criterion"), None)
    if joint and isinstance(subject, str):
        joint = _plain(subject) != name
    verdicts = _verdict_pairs(pairs, name, joint=joint)
    reasoning = _first_text(pairs, _REASONING_KEYS)
    for key, value in verdicts:
        says, weight = _read(key, value, criterion)
        if _has_another_maximum(pairs, criterion):
            says = OUT_OF_SCALE
        yield Statement(says, weight, position, reasoning)
    for key, value in pairs:
        if key == name or (not verdicts and (key in _WRAPPERS or key in _JOINT_WRAPPERS)):
            by_name = key != name and (joint or key in _JOINT_WRAPPERS)
            for inner in value if isinstance(value, list) else [value]:
                if isinstance(inner, tuple):
                    yield from json_statements(
                        inner, criterion, position, joint=by_name, depth=depth + 1
                    )


def _verdict_pairs(
    pairs: list[tuple[str, object]], name: str, *, joint: bool
) -> list[tuple[str, object]]:
    """The members that hold the verdict. The key that was asked for outranks its synonyms."""
    named = {name, f"{name}score", f"{name}rating"}
    ranks = (
        [named] if joint else [{"score", *_FINAL_KEYS}, {*VERDICT_WORDS, *named}, {*LOOSE_WORDS}]
    )
    for keys in ranks:
        found = [
            (key, value)
            for key, value in pairs
            if key in keys and (key == "score" or not _holds_objects(value))
        ]
        if found:
            return found
    return []


def _read(key: str, value: object, criterion: Criterion) -> tuple[Judgment, Weight]:
    weight = Weight.FINAL if key in _FINAL_KEYS else Weight.VERDICT
    if isinstance(value, tuple):  # The schema, echoed.
        return UNPARSEABLE, Weight.HINT
    says = boolean_verdict(value, criterion) if isinstance(value, bool) else UNPARSEABLE
    if isinstance(value, bool) and (level := criterion.score_of(str(value))):
        says = scored(level)
    if isinstance(value, str):
        if (read := field_verdict(value, criterion)) is None:
            return UNPARSEABLE, Weight.HINT
        says = read
    if key in LOOSE_WORDS:
        return says, Weight.HINT if says.score is None else Weight.REMARK
    return says, weight


def _has_another_maximum(pairs: list[tuple[str, object]], criterion: Criterion) -> bool:
    top = as_number(re.split("-| to ", _first_text(pairs, _MAXIMUM_KEYS) or "")[-1])
    return top is not None and Values(criterion).numeric and top != numeric_bounds(criterion)[1]


def _first_text(pairs: list[tuple[str, object]], keys: tuple[str, ...]) -> str | None:
    return next((value for key, value in pairs if key in keys and isinstance(value, str)), None)


def _holds_objects(value: object) -> bool:
    return any(isinstance(each, tuple) for each in (value if isinstance(value, list) else [value]))


def _plain(key: str) -> str:
    return fold(key).replace(" ", "").replace("_", "").replace("-", "")
