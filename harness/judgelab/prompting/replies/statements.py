"""The places where a reply states a verdict, and what they add up to."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, auto

from judgelab.model.judgment import Judgment, Status

UNPARSEABLE = Judgment(Status.UNPARSEABLE)
OUT_OF_SCALE = Judgment(Status.OUT_OF_SCALE)

VERDICT_WORDS = ("score", "rating", "verdict", "grade", "评分", "分数", "得分")
"""Words that introduce a verdict."""
LOOSE_WORDS = (
    *("answer", "label", "result", "decision", "judgment", "judgement", "classification"),
    *("category", "choice", "preference", "winner", "conclusion", "evaluation", "assessment"),
)
"""Words that may introduce a verdict, but as often introduce something else."""


class Weight(IntEnum):
    DOUBT = auto()  # "Wait, 3": never a verdict, but it can unseat one.
    HINT = auto()  # "Yes, it is": counts only when there is nothing firmer.
    REMARK = auto()  # "I would give it a 4"
    VERDICT = auto()  # "Score: 4"
    FINAL = auto()  # "Final score: 4"


@dataclass(frozen=True, slots=True)
class Statement:
    says: Judgment
    weight: Weight
    position: int
    reasoning: str | None = None


def scored(score: str | None) -> Judgment:
    return OUT_OF_SCALE if score is None else Judgment(Status.OK, score)


def settle(statements: Iterable[Statement]) -> Statement | None:
    """The statement that stands, if one does.

    A firmer statement replaces the weaker ones before it. Any other difference is a conflict.
    """
    ordered = sorted(statements, key=lambda each: (each.position, each.weight))
    weights = [each.weight for each in ordered]
    firmest = max(weights, default=Weight.DOUBT)
    if firmest is Weight.DOUBT:
        return None
    standing = [
        each
        for each in ordered[weights.index(firmest) :]
        if each.weight is not Weight.HINT or firmest is Weight.HINT
    ]
    if any(each.says != standing[0].says for each in standing):
        return None
    return next((each for each in reversed(standing) if each.reasoning), standing[-1])
