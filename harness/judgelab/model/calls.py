"""What goes to a calling judge, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from judgelab.model.rubric import Criterion

Order = Literal["ab", "ba"]
Request = Mapping[str, Any]
"""Everything that decides a reply, as JSON data. It is hashed into the cache key."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """One call's worth of judging. It never holds a label or another judge's score."""

    item_id: str
    fields: Mapping[str, Any]
    """What the judge may see. Under order `ba` the two sides have already changed places."""
    criteria: tuple[Criterion, ...]
    order: Order | None = None
    repeat: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """A judge's raw answer. It is cached as it came, so a better parser costs no calls."""

    text: str
    finish_reason: str | None = None
    details: Mapping[str, Any] | None = None
    """Whatever else `parse` needs, as JSON data: logprobs, a refusal, hidden reasoning."""
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    """None when the price is unknown, which is not the same as free."""
    latency_s: float | None = None
