"""A server's error, taken apart. It may echo the item or the model, and that must not count."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from judgelab_judges.prompts import text_of

_JSON = json.JSONDecoder()
_CODE_FIELDS = {
    *("code", "type", "status", "reason", "__type", "error_type"),
    *("limit_source", "quotaId"),
}
_HOLDERS_OF_CODES = {"metadata", "details", "violations", "innererror", "inner_error"}
_MARKS_OF_A_FILTER = {"flagged_input", "patterns", "reasons"}  # in OpenRouter's metadata
# A gateway passes on its provider's error inside its own message.
_RELAYED = re.compile(r"litellm\.[\w.: ]*Exception\w* - (.*)", re.DOTALL)
_START_OF_AN_ECHO = re.compile(
    r"""\b(?:input|input_value|messages|content|text|raw|output|generation|got|received)"""
    r"""\\?["']?\s*[:=]|at pos \d+:|last read:""",
    re.IGNORECASE,
)
_QUOTATION = re.compile(r"""(?<!\w)(["'`])(?=[^\s"'`]+\s)(?s:.*?)(?:\1(?!\w)|\Z)""")
_END_OF_OPENING = re.compile(r"[:\n]")
_OPENING_CHARS = 16
_RETRY_IN = re.compile(r"(?:retry|try again) (?:in|after) ((?:[\d.]+ ?[hms][a-z]* ?)+)", re.I)
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|mil|h|m|s)", re.IGNORECASE)
_SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3600}


class Complaint:
    def __init__(
        self, status: int, text: str, headers: Mapping[str, str], body: Mapping[str, Any]
    ) -> None:
        """`text` is all that the server sent, and `body` what it was asked."""
        self.answer = decoded(text)
        self.is_web_page = text.lstrip().startswith("<")
        self.max_tokens = body.get("max_completion_tokens") or body.get("max_tokens")
        self._headers = {name.lower(): value for name, value in headers.items()}
        self._prompt = " ".join(map(text_of, body["messages"])).casefold()
        error = _error_in(self.answer)
        self.said = _message_of(error) or text
        self.status = _status_in(error) if status == 200 else status
        metadata = error.get("metadata")
        self._metadata = metadata if isinstance(metadata, dict) else {}
        self._codes = {*_codes_in(error), self._headers.get("x-amzn-errortype", "")}
        own = self.said
        if relayed := self._relayed():
            inner = _error_in(decoded(relayed))
            self._codes |= {*_codes_in(inner)}
            own = _message_of(inner) or relayed
        self.holds_the_models_output = "failed_generation" in error
        self.words = _QUOTATION.sub("", _START_OF_AN_ECHO.split(own, maxsplit=1)[0])

    @property
    def names_what_was_flagged(self) -> bool:
        return not _MARKS_OF_A_FILTER.isdisjoint(self._metadata)

    def has_code(self, pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.search, self._codes))

    def says(self, pattern: re.Pattern[str]) -> bool:
        """In words of its own: those that the prompt has too count only as its opening."""
        return any(
            found.start() < _OPENING_CHARS or found[0].casefold() not in self._prompt
            for found in pattern.finditer(self.words)
        )

    def opens_with(self, pattern: re.Pattern[str]) -> bool:
        """Stricter than `says`, as what follows a colon may be the model's output."""
        return self.says(pattern) and bool(pattern.search(_END_OF_OPENING.split(self.words)[0]))

    @property
    def retry_after_s(self) -> float | None:
        for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1)):
            with suppress(KeyError, ValueError):
                if 0 <= (seconds := float(self._headers[name]) * unit_s) < math.inf:
                    return seconds
        with suppress(KeyError, ValueError):
            at = parsedate_to_datetime(self._headers["retry-after"])
            return max(0, at.timestamp() - time.time())
        if self.says(_RETRY_IN) and (found := _RETRY_IN.search(self.words)):
            parts = _DURATION.findall(found[1])
            return sum(float(number) * _SECONDS[unit.lower()] for number, unit in parts)
        return None

    def _relayed(self) -> str | None:
        if isinstance(raw := self._metadata.get("raw"), str):
            return raw
        found = _RELAYED.match(self.said)
        return found[1] if found else None


def decoded(text: str) -> dict[str, Any]:
    """The JSON object that a text starts with, or an empty one."""
    try:
        answer, _ = _JSON.raw_decode(text.lstrip())
    except ValueError:
        return {}
    if isinstance(answer, list) and answer:  # as Gemini sends its errors
        answer = answer[0]
    return answer if isinstance(answer, dict) else {}


def _error_in(answer: dict[str, Any]) -> dict[str, Any]:
    error = answer.get("error") or answer
    return error if isinstance(error, dict) else {**answer, "message": error}


def _message_of(error: Mapping[str, Any]) -> str:
    return str(error.get("message") or error.get("Message") or error.get("detail") or "")


def _status_in(error: Mapping[str, Any]) -> int:
    """Gateways that have already sent their headers give the status in the body."""
    code = str(error.get("code"))
    return int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else 500


def _codes_in(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _codes_in(each)
    elif isinstance(value, dict):
        for name, inner in value.items():
            if name in _CODE_FIELDS and isinstance(inner, str):
                yield inner
            elif name in _HOLDERS_OF_CODES:
                yield from _codes_in(inner)
