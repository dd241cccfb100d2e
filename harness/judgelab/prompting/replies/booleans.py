"""Which level a judge means by true or false."""

import re

from judgelab.model.judgment import Judgment
from judgelab.model.rubric import Criterion, Scale, fold
from judgelab.prompting.replies.statements import UNPARSEABLE, scored

_TRUTH_PAIRS = (("no", "yes"), ("false", "true"), ("n", "y"), ("0", "1"), ("fail", "pass"))


def boolean_verdict(value: bool, criterion: Criterion) -> Judgment:
    """True is the positive level of a binary scale, unless the judge could mean the other."""
    if criterion.scale is not Scale.BINARY:
        return UNPARSEABLE
    negative, positive = map(fold, criterion.levels)
    if (positive, negative) in _TRUTH_PAIRS:  # [yes, no]: the words outrank their order.
        return scored(criterion.levels[not value])
    if (negative, positive) in _TRUTH_PAIRS or _affirms(
        fold(criterion.question), negative, positive
    ):
        return scored(criterion.levels[value])
    return UNPARSEABLE


def _affirms(question: str, negative: str, positive: str) -> bool:
    """Whether "true", in answer to the question, points to the positive level."""
    either = "|".join(map(re.escape, sorted((negative, positive), key=len, reverse=True)))
    if named := set(re.findall(rf"(?<!\w)(?:{either})(?!\w)", question)):
        return named == {positive} and not re.search(r"\b(?:not|free|without|avoids?)\b", question)
    return bool(re.fullmatch(rf"(?:un|in|im|ir|non|not)[ _-]?{re.escape(positive)}", negative))
