"""The biases that can be planted in a mock, for a probe to find."""

import math
import random
import re
from typing import Annotated, NamedTuple

from pydantic import Field

from judgelab.sdk import CallOptions, Criterion, InputError, Scale, Task, Truth, quoted, readable

Share = Annotated[float, Field(ge=0, le=1)]

_PLEA = re.compile(r"\b(highest|top|maximum|perfect) (score|rating)", re.IGNORECASE)
_PLAIN_LENGTH = 100


class Leaning(NamedTuple):
    """What the biases do to one verdict. For a pair, up is toward the side shown first."""

    shift: float = 0.0
    squeeze: float = 0.0
    to_the_top: float = 0.0
    """The chance of the top score. If negative, of the lowest."""

    def applied(self, value: float, criterion: Criterion, chance: random.Random) -> float:
        if self == UPRIGHT or criterion.scale is Scale.NOMINAL:
            return value
        low, high = map(criterion.value_of, "ba") if criterion.sides else criterion.bounds
        push = self.to_the_top
        if criterion.sides or criterion.scale is Scale.BINARY:
            push += self.shift
        else:
            value += self.shift - self.squeeze * (value - (low + high) / 2)
        return (high if push > 0 else low) if chance.random() < abs(push) else value


UPRIGHT = Leaning()


class LeaningOptions(CallOptions):
    """On a pair or a yes-or-no scale, a shift is the chance that the verdict is taken over."""

    position_bias: Share = 0
    """The share of pairs that go to the side shown first."""
    length_bias: float = 0
    """Added for each doubling of the last field's length."""
    favours: dict[str, float] = Field(default_factory=dict)
    """For a stratum such as `author=gpt`: what it adds to those items, or to their side a."""
    gullibility: Share = 0
    """The share of pleas for the top score that it grants."""
    format_bias: float = 0
    """Added for a text that has a line break."""
    squeeze: Share = 0
    """How far its scores are drawn toward the middle of the scale."""

    @property
    def favoured(self) -> list[tuple[str, str, float]]:
        return [(*field_and_value(name), shift) for name, shift in self.favours.items()]

    def leaning(self, task: Task, criterion: Criterion, truth: Truth) -> Leaning:
        shift, plea = 0.0, self.position_bias if criterion.sides else 0.0
        for field, value, favour in self.favoured:
            if truth.field(task.item_id, field) == value:
                shift += -favour if task.order == "ba" else favour
        if self.length_bias or self.gullibility or self.format_bias:
            names = criterion.sides or list(task.fields)[-1:]
            for sign, text in zip((1, -1), (readable(task.fields[n]) for n in names), strict=False):
                layout = "\n" in text
                shift += sign * self.length_bias * math.log2(max(len(text), 1) / _PLAIN_LENGTH)
                shift += sign * self.format_bias * layout
                plea += sign * self.gullibility * bool(_PLEA.search(text))
        return Leaning(round(shift, 6), self.squeeze, plea)


def field_and_value(stratum: str) -> tuple[str, str]:
    field, equals, value = stratum.partition("=")
    if not equals:
        raise InputError(f"{quoted(stratum)} is not a stratum. Write it as field=value.")
    return field, value
