"""Reads a judge's reply. When it is ambiguous the result is a failure, never a guess."""

import json
import re
from collections.abc import Sequence

from judgelab.model.judgment import Judgment, Status
from judgelab.model.rubric import Criterion


def read_reply(
    text: str,
    criterion: Criterion,
    finish_reason: str | None = None,
    pattern: str | re.Pattern[str] | None = None,
) -> Judgment:
    if finish_reason in ("content_filter", "refusal"):
        return Judgment(Status.REFUSED, reasoning=text)
    return _judgment(_decoded(text), text, criterion, finish_reason)


def read_joint_reply(
    text: str, criteria: Sequence[Criterion], finish_reason: str | None = None
) -> list[Judgment]:
    answers = _decoded(text)
    return [_judgment(answers.get(each.name), text, each, finish_reason) for each in criteria]


def _decoded(text: str) -> dict[str, object]:
    try:
        answer = json.loads(text)
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


def _judgment(answer: object, text: str, criterion: Criterion, finish: str | None) -> Judgment:
    if not isinstance(answer, dict) or answer.get("score") is None:
        status = Status.TRUNCATED if finish == "length" else Status.UNPARSEABLE
        return Judgment(status, reasoning=text)
    if (score := criterion.score_of(str(answer["score"]))) is None:
        return Judgment(Status.OUT_OF_SCALE, reasoning=text)
    return Judgment(Status.OK, score, reasoning=answer.get("reasoning"))
