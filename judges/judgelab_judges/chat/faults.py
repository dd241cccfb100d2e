"""What a server's error means. Providers agree on little, so both status and words count."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from judgelab.sdk import CallError, Fault, Reply


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# Gemini says "exceeded your current quota" of a limit by the minute too, so that proves nothing.
_SPENT = _any_of(
    r"insufficient[_ ](quota|credits|balance)",
    r"billing_(hard_limit|not_active|error)",
    r"(spend|usage)_limit_(exceeded|reached)",
    r"credit[_ ]balance",
    r"reached your specified (\w+ )?API usage limits",
    r"quotaId\W+\w*PerDay",
    r"Quota exceeded for metric[^*]*limit: 0\b",
)
_BAD_KEY = _any_of(r"API[_ ]key[_ ](not valid|invalid|expired)", r"invalid_api_key")
_TOO_LONG = _any_of(
    r"context_length_exceeded|string_above_max_length|ContextWindowExceeded",
    r"maximum (context|model) length",
    r"(prompt|input) is too long",
    r"exceed_context_size|exceeds? (the )?(available |model's )?context (size|window|length|limit)",
    r"input token count.{0,30}exceeds",
    r"request[_ ]too[_ ]large",
)
_FILTERED = _any_of(
    r"content_filter|content[_ ]?policy|content management policy|ResponsibleAIPolicy",
    r"flagged (as|for|by)",
)
# A validation error may quote the request, and an item may well speak of a credit balance.
_ECHO = re.compile(r"""["'](?:input|messages)\\?["']\s*:""")
_RETRY_IN = re.compile(r"(?:retry|try again) in (\d+(?:\.\d+)?)(ms|s)\b", re.IGNORECASE)
_FAULTS = {408: Fault.TRANSIENT, 409: Fault.TRANSIENT, 429: Fault.THROTTLED, 529: Fault.THROTTLED}


def reply_to_error(
    status: int, said: str, *, details: str, headers: Mapping[str, str], key_variable: str
) -> Reply:
    """A filter's verdict is a reply, to be cached. Any other error raises its CallError.

    `said` is the server's own sentence, and `details` whatever else it sent.
    """
    everything = " ".join(_ECHO.split(text, maxsplit=1)[0] for text in (said, details))
    what = f"HTTP {status}: {said.strip().rstrip('.')}."
    if status < 500 and status not in (401, 429) and _FILTERED.search(everything):
        return Reply(text="", finish_reason="content_filter", details={"refusal": said})
    if status == 402 or (status < 500 and _SPENT.search(everything)):
        remedy = "The quota is spent: add credit, raise the limit, or wait for it to renew."
        raise CallError(Fault.DENIED, f"{what} {remedy}")
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(everything)):
        remedy = f"The key was rejected: set {key_variable} to one that may use this model."
        raise CallError(Fault.DENIED, f"{what} {remedy}")
    if status == 413 or _TOO_LONG.search(everything):
        remedy = "Shorten the item, or use a model with a longer context."
        raise CallError(Fault.TOO_LONG, f"{what} {remedy}")
    if status in _FAULTS or status >= 500:
        fault = _FAULTS.get(status, Fault.TRANSIENT)
        raise CallError(fault, what, _retry_after_s(headers, everything))
    raise CallError(Fault.REJECTED, f"{what} {_remedy(status, everything)}")


def _remedy(status: int, everything: str) -> str:
    if status in (404, 405) or 300 <= status < 400:
        return "Check the judge's model and api_base, which usually ends in /v1."
    if "response_format" in everything or "json_schema" in everything:
        return "If the model takes no JSON schema, set structured_output: false."
    return "Check the judge's model and params."


def _retry_after_s(headers: Mapping[str, str], text: str) -> float | None:
    named = {name.lower(): value for name, value in headers.items()}
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(named[name]) * unit_s) < math.inf:
                return seconds
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(named["retry-after"]).timestamp() - time.time())
    if found := _RETRY_IN.search(text):
        return float(found[1]) / (1000 if found[2] == "ms" else 1)
    return None
