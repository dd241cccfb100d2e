"""A chat completion, in OpenAI's shape, as a reply."""

from collections.abc import Mapping
from typing import Any

from judgelab.sdk import CallError, Fault, Reply
from judgelab_judges.chat.logprobs import compact

_BROKEN_OFF = ("error", "abort")


def reply_of(completion: Any, cost_usd: float | None) -> Reply:
    try:
        return _reply(completion, cost_usd)
    except (AttributeError, LookupError, TypeError) as error:
        message = "the server's answer holds no chat completion. Check the judge's api_base."
        raise CallError(Fault.TRANSIENT, message) from error


def _reply(completion: Mapping[str, Any], cost_usd: float | None) -> Reply:
    choice = completion["choices"][0]
    finish_reason = choice.get("finish_reason")
    # litellm calls whatever it does not know "stop".
    native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
    if finish_reason in _BROKEN_OFF or native in _BROKEN_OFF:
        raise CallError(Fault.TRANSIENT, "the server broke off its reply.")
    message = (choice.get("message") or {}) if finish_reason else choice["message"]
    text = _text(message.get("content"))
    tokens = (choice.get("logprobs") or {}).get("content")
    details = {
        "refusal": message.get("refusal"),
        "reasoning": message.get("reasoning_content") or message.get("reasoning"),
        "logprobs": tokens and compact(tokens),
    }
    input_tokens, output_tokens = _usage(completion.get("usage") or {})
    return Reply(
        text=text,
        finish_reason=finish_reason,
        details={name: detail for name, detail in details.items() if detail} or None,
        model=completion.get("model"),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost_usd=None if input_tokens is None else cost_usd,
    )


def _text(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part.get("type") == "text")


def _usage(usage: Mapping[str, Any]) -> tuple[int, int] | tuple[None, None]:
    sent, received = usage.get("prompt_tokens"), usage.get("completion_tokens")
    # No prompt has 0 tokens: that is how a missing count is often written.
    if not (isinstance(sent, int) and isinstance(received, int) and sent > 0):
        return None, None
    # Some servers bill hidden reasoning, and count it only in the total.
    total = usage.get("total_tokens")
    return sent, max(received, total - sent) if isinstance(total, int) else received
