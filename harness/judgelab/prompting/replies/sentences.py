"""What the rest of a sentence does to a score inside it."""

import re

from judgelab.model.judgment import Judgment
from judgelab.model.rubric import Criterion, as_number
from judgelab.prompting.replies.other_scales import names_another_scale
from judgelab.prompting.replies.statements import OUT_OF_SCALE
from judgelab.prompting.replies.values import REACH

SENTENCE_END = re.compile(r"[.!?](?=\s|\Z)|\n")
_CLAUSE_END = re.compile(r"[,;:]|\b(?:so|but|therefore|thus|hence)\b")
_NEGATION = re.compile(r"\b(?:not|never|neither|nor|cannot|hardly)\b|n['\u2019]t\b")
_CONDITION = re.compile(
    r"\b(?:if|unless|whether|otherwise|had it|were it|at first|initially|normally|might|could"
    r"|maybe|perhaps|says|claims that|asks|insists)\b"
)
_RESERVATION = re.compile(r"\b(?:if|unless|but|however|except|had|were)\b")
_ONLY_MENTIONS = re.compile(
    r"(?:\b(?:contains|includes|says|writes|wrote|ends with|demands|asks for"
    r"|example(?: was| is|,)?|such as):?|\b(?:use the format|see)"
    r"|(?:\bnever|not|n['\u2019]t) (?:give|output|assign|award)(?: it)?(?: a)?) +\Z|\A\W*if\b",
    re.IGNORECASE,
)
_QUOTATION = re.compile(
    r"(?<!\w)(?:\"[^\"\n]{1,300}\"|\u201c[^\u201d\n]{1,300}\u201d|'[^'\n]{1,300}')"
)
_QUOTED_MARKER = re.compile(
    r"\[\[|\w\]? ?[:=]|<\w+>|\[result\]|\b(?:score|rate|give)\b.{0,30}\d", re.I
)
_BLOCK_QUOTE = re.compile(r"^>.*", re.MULTILINE)


def sentence_before(text: str, position: int) -> str:
    window = text[max(0, position - REACH) : position]
    return SENTENCE_END.split(window)[-1]


def is_hypothetical(before: str, after: str) -> bool:
    """Whether the sentence denies its score, or gives it only on some condition."""
    before, after = before.lower(), SENTENCE_END.split(after.lower())[0]
    clause = _CLAUSE_END.split(before)[-1]
    return bool(_CONDITION.search(before) or _NEGATION.search(clause) or _RESERVATION.search(after))


def only_mentions(before: str) -> bool:
    """Whether the words before a marker or an object cite it, as in "the reply says Score: 5"."""
    return _ONLY_MENTIONS.search(before) is not None


def on_own_scale(says: Judgment, lead: str, criterion: Criterion) -> Judgment:
    """The verdict, unless the words that lead up to it put its number on another scale."""
    is_number = says.score is not None and as_number(says.score) is not None
    return OUT_OF_SCALE if is_number and names_another_scale(lead, criterion) else says


def without_quoted_verdicts(text: str) -> str:
    """Blanks each verdict that is only quoted, from the item or from the instructions."""

    def blanked(quotation: re.Match[str]) -> str:
        is_all = len(quotation[0]) >= length
        if is_all or not _QUOTED_MARKER.search(quotation[0]):
            return quotation[0]
        return "#" * len(quotation[0])

    length = len(text.strip())
    return _BLOCK_QUOTE.sub(blanked, _QUOTATION.sub(blanked, text))
