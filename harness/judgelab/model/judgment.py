"""What a judge decided about one item on one criterion."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    UNPARSEABLE = "unparseable"
    OUT_OF_SCALE = "out_of_scale"
    REFUSED = "refused"
    TRUNCATED = "truncated"
    TOO_LONG = "too_long"
    ERROR = "error"
    PENDING = "pending"


@dataclass(frozen=True, slots=True)
class Judgment:
    """A score, or a failure with its kind. There is no default score."""

    status: Status
    score: str | None = None
    expected: float | None = None
    """A fractional value on the scale, which numeric metrics use in place of the score."""
    probabilities: Mapping[str, float] | None = None
    reasoning: str | None = None

    def __post_init__(self) -> None:
        if (self.status is Status.OK) != (self.score is not None):
            raise ValueError("a judgment has a score exactly when its status is ok")
