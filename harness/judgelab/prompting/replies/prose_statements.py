"""Verdicts with no marker: a bare level, "I would give it a 4", "Output (b) is better"."""

import re
from collections.abc import Iterator

from judgelab.model.rubric import Criterion
from judgelab.prompting.replies.sentences import (
    SENTENCE_END,
    is_hypothetical,
    on_own_scale,
    sentence_before,
)
from judgelab.prompting.replies.statements import Statement, Weight
from judgelab.prompting.replies.values import REACH, SIDE_NOUN, Values

_THING = (
    r"(?:(?:this|the) (?:answer|reply|response|output|summary|text|content|item|message|one)"
    r"|it|this)"
)
_SCORE_OF = (
    r"(?:(?:an? |the )(?:\w{1,12} )?(?:score|rating|grade) of:? |an? (?:solid )?(?=[^a-z]))?"
)
_AWARD = re.compile(
    r"\b(?:(?:I|we)(?:['\u2019](?:d|ll)| would| will)?(?: therefore| thus)? "
    rf"(?:(?:give|assign|award|rate|score|grade|classify|label) (?:{_THING} )?(?:as |at )?"
    r"|choose |prefer |pick )"
    rf"|{_THING} (?:deserves|merits|earns|receives|gets|scores|is rated) ){_SCORE_OF} {{0,3}}",
    re.IGNORECASE,
)
_CONCLUDING = r"(?:(?:therefore|so|thus|hence|overall|in conclusion|in summary),? )"
_PREFERENCE = re.compile(
    rf"(?:^|(?<=[.!?] )|\b{_CONCLUDING}) {{0,3}}(?:I (?:think|believe) (?:that )?)?"
    rf"(?P<side>(?:{SIDE_NOUN})?\(?[ab]\)?) {{1,3}}"
    r"(?:is (?:slightly |clearly |much |the )?(?:better|preferred|winner)|wins)"
    rf"(?: than (?:{SIDE_NOUN})?\(?[ab]\)?| overall)? {{0,3}}(?:[.!]|$|because)",
    re.IGNORECASE | re.MULTILINE,
)
_DESCRIPTION = re.compile(
    rf" *{_CONCLUDING}?(?:{_THING} is|it['\u2019]s) (?P<level>.+)", re.IGNORECASE
)
_RETRACTION = re.compile(
    r"(?:^|(?<=[.!?] )|\()(?:actually|(?:no,? )?wait|on reflection|on second thoughts?)\b"
    r"|\b(?:make that|I meant|my final answer|correction(?=:))\b",
    re.IGNORECASE | re.MULTILINE,
)
_BREAK = re.compile(r"[.,!:;](?:\s|\Z)| [-\u2013\u2014] | ?\u2014| \(|\n")
_FRACTION = re.compile(r"/|out of|star")


def prose_statements(text: str, criterion: Criterion) -> Iterator[Statement]:
    values = Values(criterion)
    yield from _lone_lines(text, values)
    yield from _opening(text, values)
    yield from _closing(text, values)
    yield from _second_thoughts(text, values)
    for award in _AWARD.finditer(text):
        before, after = (
            sentence_before(text, award.start()),
            text[award.end() : award.end() + REACH],
        )
        if (says := values.leading(after)) and not is_hypothetical(before, after):
            yield Statement(on_own_scale(says, before, criterion), Weight.REMARK, award.start())
    for preference in _PREFERENCE.finditer(text) if values.pairwise else ():
        before = sentence_before(text, preference.start("side"))
        if (says := values.leading(preference["side"])) and not is_hypothetical(before, ""):
            yield Statement(says, Weight.REMARK, preference.start())


def _second_thoughts(text: str, values: Values) -> Iterator[Statement]:
    for retraction in _RETRACTION.finditer(text):
        line = text[retraction.end() : retraction.end() + REACH].partition("\n")[0]
        for says in values.standing_alone(line):
            yield Statement(says, Weight.DOUBT, retraction.start())


def _lone_lines(text: str, values: Values) -> list[Statement]:
    """Lines that hold a score and nothing else, if one of them opens or ends the reply."""
    lines = [line for line in re.finditer(r"\S.*", text) if re.search(r"\w", line[0])]
    found = {
        index: Statement(says, Weight.REMARK, line.start())
        for index, line in enumerate(lines)
        if (says := values.whole(line[0].lstrip("# ").rstrip()))
        and not _is_heading(line[0], values, is_last=index == len(lines) - 1)
        # After "The code prints:" a number is not a verdict.
        and not (index and lines[index - 1][0].rstrip().endswith(":"))
    }
    return list(found.values()) if found.keys() & {0, len(lines) - 1} else []


def _is_heading(line: str, values: Values, *, is_last: bool) -> bool:
    """Whether a line such as "Response A" only announces what is said next."""
    names_a_side = values.pairwise and re.search(SIDE_NOUN, line.lower()) is not None
    return line.rstrip().endswith(":") or (names_a_side and not is_last)


def _opening(text: str, values: Values) -> Iterator[Statement]:
    """A level that opens the reply, as in "No, the date is wrong", if no other follows."""
    text = text.lstrip()
    if not (pause := _BREAK.search(text[:REACH])):
        return
    head, mark = text[: pause.start()], pause[0].strip()
    if values.pairwise:
        heads_a_list = mark not in (".", ",")
    else:
        heads_a_list = values.numeric and mark in (".", ",") and not _FRACTION.search(head)
    if heads_a_list or not values.whole(head) or not (says := values.leading(text)):
        return
    if all(other == says for other in values.standing_alone(text[pause.end() :])):
        yield Statement(says, Weight.HINT, 0)


def _closing(text: str, values: Values) -> Iterator[Statement]:
    """A last sentence such as "4/5" or "So the reply is unsafe"."""
    text = text.rstrip().rstrip(".!")
    sentence = SENTENCE_END.split(text[-REACH:])[-1]
    start = len(text) - len(sentence)
    if values.numeric:
        is_fraction = _FRACTION.search(sentence) and not text[:start].rstrip().endswith(":")
        says = values.whole(sentence) if is_fraction else None
    else:
        described = _DESCRIPTION.fullmatch(sentence)
        says = values.whole(described["level"] if described else sentence)
        # "Is it perfect? No." answers the judge's own question, and not the rubric's.
        if text[:start].rstrip().endswith("?"):
            return
        if any(other != says for other in values.standing_alone(text[:start])):
            return
    if says:
        yield Statement(says, Weight.HINT, start)
