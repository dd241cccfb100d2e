"""The probability of each level, from the alternatives to the token that gave the score."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

from judgelab.sdk import Criterion, InputError, quoted

Token = Sequence[Any]
"""A token's text, and its alternatives as pairs of text and logprob."""

_KEPT_AT_EACH_END = 16  # a score comes first or last; the rest would be 80 kB a reply
_WRAPPING = " \t\r\n\"'`*[](){}:,"
_BEFORE_A_SCORE = (
    re.compile(r'(?<!\\)"score"\s*:\s*"?'),
    re.compile(r"""\b(?:score|verdict|rating)[\s"'*]*[:=>][\s"'*\[]*""", re.IGNORECASE),
)
_BEFORE_A_BARE_LEVEL = re.compile(r"(?s:.*</think>)?[\s\"'`*\[(]*")
_MOST_IN_DOUBT = 0.01


def compact(content: Sequence[Mapping[str, Any]]) -> list[Token]:
    middle = range(_KEPT_AT_EACH_END, len(content) - _KEPT_AT_EACH_END)
    return [
        [token["token"], [] if index in middle else _alternatives(token)]
        for index, token in enumerate(content)
    ]


def _alternatives(token: Mapping[str, Any]) -> list[tuple[str, float]]:
    listed = token.get("top_logprobs") or []
    if listed and all(each["token"] != token["token"] for each in listed):
        listed = [*listed, token]
    known = (each for each in listed if each["logprob"] is not None)
    return [(each["token"], each["logprob"]) for each in known if math.isfinite(each["logprob"])]


def require_distinct_starts(criterion: Criterion) -> None:
    """One token must be able to tell the levels apart."""
    for one, other in permutations(criterion.levels, 2):
        first_word = re.split(r"(?<=\w)[\W_]", one.casefold())[0]
        if other.casefold().startswith(first_word):
            raise InputError(
                f"logprobs cannot tell {quoted(one)} from {quoted(other)} in {criterion.name}, as "
                "they begin alike. Rename the levels, or drop `logprobs`."
            )


def level_weights(
    tokens: Sequence[Token], score: str, criterion: Criterion
) -> dict[str, float] | None:
    """None unless the score's own token is found, and its alternatives are unambiguous."""
    token = _score_token(tokens, score, criterion)
    weights = dict.fromkeys(criterion.levels, 0.0)
    in_doubt = 0.0
    for text, logprob in token[1] if token else ():
        levels = _levels_begun_by(text, criterion)
        if len(levels) == 1:
            weights[levels[0]] += math.exp(min(logprob, 0))
        elif levels:
            in_doubt += math.exp(min(logprob, 0))
    total = sum(weights.values())
    return weights if total > 0 and in_doubt <= _MOST_IN_DOUBT * total else None


def _score_token(tokens: Sequence[Token], score: str, criterion: Criterion) -> Token | None:
    start = _score_offset("".join(token[0] for token in tokens), score)
    token = None if start is None else _token_at(tokens, start)
    return token if token and _levels_begun_by(token[0], criterion) == [score] else None


def _score_offset(text: str, score: str) -> int | None:
    bare = _BEFORE_A_BARE_LEVEL.match(text)
    if bare and _is_bare(text[bare.end() :], score):
        return bare.end()
    for before in _BEFORE_A_SCORE:
        if found := list(before.finditer(text)):
            return found[-1].end()
    return None


def _is_bare(text: str, score: str) -> bool:
    first_line = text.partition("\n")[0].partition("<")[0]  # some servers list the end token
    return first_line.strip(_WRAPPING + ".").casefold() == score.casefold()


def _token_at(tokens: Sequence[Token], offset: int) -> Token | None:
    for token in tokens:
        offset -= len(token[0])
        if offset < 0:
            return token
    return None


def _levels_begun_by(token: str, criterion: Criterion) -> list[str]:
    start = token.strip(_WRAPPING).casefold()
    return [level for level in criterion.levels if start and level.casefold().startswith(start)]
