"""The calls that one item gets, and what their replies say. A run and a frozen judge share it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from judgelab.judging.scrubbing import Notices, Scrubber, encodable
from judgelab.model.calls import Order, Reply, Request, Task
from judgelab.model.errors import quoted
from judgelab.model.hashing import hasher_around
from judgelab.model.judgment import Judgment, Status
from judgelab.model.parts import ending_with, parts_of
from judgelab.model.rubric import Criterion, Rubric
from judgelab.sdk import CallOptions, JudgeType
from judgelab.study.live_judge import LiveJudge

UNREADABLE = (Status.UNPARSEABLE, Status.OUT_OF_SCALE, Status.TRUNCATED)
"""What `reasks` asks again after."""

Shape = tuple[tuple[str, tuple[int, ...]], ...]
"""Each field that has parts, with those of one item."""

_OTHER_SIDE = {"a": "b", "b": "a"}
_ROUNDING = 1e-9
_SUM_TOLERANCE = 0.01


def reply_key(
    kind: JudgeType, request: Request, repeat: int, reask: int, occasion: str | None = None
) -> str:
    """A released format: any change here would make users pay for their replies again."""
    return _hasher(kind.name, kind.version, repeat, reask, occasion)(dict(request))


@lru_cache(typed=True)
def _hasher(
    name: str, version: str, repeat: int, reask: int, occasion: str | None
) -> Callable[[object], str]:
    fixed = {"type": name, "version": version, "repeat": repeat, "reask": reask}
    return hasher_around(fixed | ({"occasion": occasion} if occasion else {}), "request")


@dataclass(frozen=True, slots=True)
class Slot:
    """One of the calls that an item gets."""

    criteria: tuple[Criterion, ...]
    order: Order | None
    repeat: int
    part: int | None = None
    """Set for a call about that part alone."""

    @property
    def subjects(self) -> list[tuple[str, int | None]]:
        """The criterion and the part of each of its judgments."""
        return [(c.name_in_rubric, self.part if c.part is None else c.part) for c in self.criteria]

    def task(self, item_id: str, fields: Mapping[str, Any], variant: str | None = None) -> Task:
        if self.order == "ba" and (sides := self.criteria[0].sides):
            fields = {**fields, sides[0]: fields[sides[1]], sides[1]: fields[sides[0]]}
        if self.part is not None and (each := self.criteria[0].each):
            fields = {**fields, each: ending_with(self.part, fields[each])}
        return Task(
            item_id=item_id,
            fields=fields,
            criteria=self.criteria,
            order=self.order,
            repeat=self.repeat,
            variant=variant,
            part=self.part,
        )

    def read(self, live: LiveJudge, reply: Reply, notices: Notices) -> list[Judgment]:
        """Held to the scale, and to the item's own sides."""
        try:
            judgments = live.judge.parse(reply, self.criteria)
            if len(judgments) != len(self.criteria):
                raise ValueError(f"{len(judgments)} judgments for {len(self.criteria)} criteria")
            pairs = zip(judgments, self.criteria, strict=True)
            return [_checked(judgment, criterion, self.order) for judgment, criterion in pairs]
        except Exception as error:  # a judge may be anyone's
            message = Scrubber().message(error)
            notices.tell(live.name, f"a reply could not be read: {message}")
            return self.failed(Status.ERROR, message)

    def failed(self, status: Status, why: str) -> list[Judgment]:
        return [Judgment(status, reasoning=why)] * len(self.criteria)


def shape_of(fields: Mapping[str, Any], rubric: Rubric) -> Shape:
    return tuple((each, tuple(parts_of(fields[each] or []))) for each in rubric.fields_with_parts)


def slots_of(rubric: Rubric, options: CallOptions, shape: Shape = ()) -> Iterator[Slot]:
    parts = dict(shape)
    # Criteria share a call only if they swap the same sides, or none.
    groups: dict[tuple[object, int | None], list[Criterion]] = defaultdict(list)
    for criterion in rubric.criteria.values():
        for part in parts[criterion.each] if criterion.each else (None,):
            if options.one_call:
                asked = criterion if part is None else criterion.about(part)
                groups[criterion.sides, None].append(asked)
            else:
                groups[criterion.name, part].append(criterion)
    pairwise: tuple[Order, ...] = ("ab", "ba") if options.orders == "both" else ("ab",)
    for (_, part), criteria in groups.items():
        for order in pairwise if criteria[0].sides else (None,):
            for repeat in range(options.repeats):
                yield Slot(tuple(criteria), order, repeat, part)


def _checked(judgment: Judgment, criterion: Criterion, order: Order | None) -> Judgment:
    reasoning = None if judgment.reasoning is None else encodable(judgment.reasoning)
    if judgment.status is Status.PENDING:
        raise ValueError("a reply cannot be read as pending")
    if judgment.score is None:
        return Judgment(Status(judgment.status), reasoning=reasoning)
    score = _level(judgment.score, criterion)
    if score is None:
        return _off_scale(judgment.score, criterion, reasoning)
    expected = None if judgment.expected is None else float(judgment.expected)
    low, high = criterion.bounds
    if expected is not None and not low - _ROUNDING <= expected <= high + _ROUNDING:
        return _off_scale(expected, criterion, reasoning)
    shares = _shares(judgment.probabilities, criterion) if judgment.probabilities else None
    if order == "ba":
        score = _OTHER_SIDE.get(score, score)
        shares = shares and {level: shares[_OTHER_SIDE.get(level, level)] for level in shares}
    if criterion.sides:
        expected = None  # sides are not numbers, and so have no mean
    elif expected is not None:
        expected = min(high, max(low, expected))
    return Judgment(Status.OK, score, expected, shares, reasoning)


def _level(score: object, criterion: Criterion) -> str | None:
    text = str(score)
    return text if text in criterion.levels else criterion.score_of(text)


def _off_scale(value: object, criterion: Criterion, reasoning: str | None) -> Judgment:
    why = encodable(f"{quoted(value)} is not on the scale ({criterion.describe_scale()}).")
    return Judgment(Status.OUT_OF_SCALE, reasoning=f"{why} {reasoning}" if reasoning else why)


def _shares(probabilities: Mapping[str, float], criterion: Criterion) -> dict[str, float]:
    shares = dict.fromkeys(criterion.levels, 0.0)
    for name, probability in probabilities.items():
        level = _level(name, criterion)
        if level not in shares or not 0 <= probability <= 1 + _ROUNDING:
            raise ValueError(f"{quoted(name)}: {probability} is not the probability of a level")
        shares[level] += float(probability)
    if abs((total := math.fsum(shares.values())) - 1) > _SUM_TOLERANCE:
        raise ValueError(f"the probabilities add up to {total:g}, not to 1")
    return shares
