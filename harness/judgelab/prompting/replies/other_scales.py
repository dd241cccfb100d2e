"""Notices a number that is given on some other scale than the criterion's, such as 4/10."""

import re

from judgelab.model.rubric import Criterion, as_number

_WORDS = {"three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10, "hundred": 100}
_TOP = rf"(?P<top>[0-9]+(?:\.[0-9]+)?|{'|'.join(_WORDS)})"
_SPAN = rf"(?P<bottom>-?[0-9]+) ?(?:to|[-\u2013\u2014]) ?{_TOP}"
_MAXIMUM = r"(?:max(?:imum)?[.:]? |满分)"

_AFTER = [
    re.compile(rf"(?: ?(?:stars?|points?|分))?{form}")
    for form in (
        rf"[ ,(]*(?:/|(?:out )?of (?:a (?:possible|maximum of) |a )?) ?{_TOP}\)?",
        rf"[ ,(]*(?:on|in|using) (?:a|the) (?:scale (?:of |from )?)?{_SPAN}(?: scale)?\)?",
        rf"[ ,(]*{_MAXIMUM}{_TOP}\)?",
        rf" ?\((?:scale:? (?:of )?)?{_SPAN}(?: scale)?\)",
        rf"[ ,(]*on (?:a|the) (?:scale of (?=[0-9]))?{_TOP}(?:[ -]point scale)?\)?",
    )
]
_PERCENT = re.compile(r" ?(?:%|percent\b)")
_BEFORE = [
    re.compile(form)
    for form in (
        rf"(?:scale (?:of |from )?|(?:score|rating|grade) *[(\[](?:from )?){_SPAN}",
        rf"(?:score|rating|grade) *\((?P<bottom>[0-9]+) ?=[a-z ]+, {_TOP} ?=[a-z ]+\)",
        rf"{_SPAN} scale",
        rf"(?:^|score|rating|grade)[ (]*(?:out of |/|{_MAXIMUM}){_TOP}",
        rf"{_TOP}[ -]point scale",
    )
]


def denominator(rest: str, criterion: Criterion) -> tuple[bool, str]:
    """Whether a scale named right after a number is the criterion's, and the text after it."""
    if percent := _PERCENT.match(rest):
        return criterion.range == (0, 100), rest[percent.end() :]
    for form in _AFTER:
        if found := form.match(rest):
            return _fits(found, criterion), rest[found.end() :]
    return True, rest


def names_another_scale(lead: str, criterion: Criterion) -> bool:
    """Whether the words before a number put it on another scale."""
    lead = lead.casefold().strip()
    return any(not _fits(found, criterion) for form in _BEFORE if (found := form.search(lead)))


def _fits(found: re.Match[str], criterion: Criterion) -> bool:
    low, high = numeric_bounds(criterion)
    bottom = found.groupdict().get("bottom")
    top = _WORDS.get(found["top"]) or float(found["top"])
    return top == high and (bottom is None or float(bottom) == low)


def numeric_bounds(criterion: Criterion) -> tuple[float, float]:
    """The least and greatest score as written, which on a nominal scale are not its `bounds`."""
    numbers = criterion.range or [as_number(level) or 0.0 for level in criterion.levels]
    return min(numbers), max(numbers)
