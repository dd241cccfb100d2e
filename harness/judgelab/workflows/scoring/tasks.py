"""The tasks of one judge, numbered so that any of them can be rebuilt when it is needed."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from judgelab.model.calls import Order, Request, Task
from judgelab.model.hashing import hash_json
from judgelab.model.rubric import Criterion, Rubric
from judgelab.model.tables import CLUSTER, JUDGMENTS
from judgelab.sdk import CallOptions, JudgeType
from judgelab.workflows.live_judge import LiveJudge
from judgelab.workflows.scoring.job import Job

_ITEMS_AT_A_TIME = 500


def reply_key(
    kind: JudgeType, request: Request, repeat: int, reask: int, occasion: str | None = None
) -> str:
    """A released format: any change here would make users pay for their replies again."""
    return hash_json(
        {
            "type": kind.name,
            "version": kind.version,
            "request": dict(request),
            "repeat": repeat,
            "reask": reask,
            **({"occasion": occasion} if occasion else {}),
        }
    )


@dataclass(frozen=True, slots=True)
class Slot:
    """One of the calls that every item gets."""

    criteria: tuple[Criterion, ...]
    order: Order | None
    repeat: int


class Tasks:
    """Task `n` is slot `n % len(slots)` of the item in row `n // len(slots)`."""

    def __init__(self, live: LiveJudge, job: Job) -> None:
        self.live, self.occasion = live, job.occasion
        self._items, self._variant = job.items, job.variant
        self._slots = list(_slots(job.rubric, live.options))
        self.criteria = {id(each): each for each in job.rubric.criteria.values()}
        """Those of the tasks built so far, by id. Few-shot examples make new ones."""

    def __len__(self) -> int:
        return self._items.frame.height * len(self._slots)

    def slot(self, number: int) -> Slot:
        return self._slots[number % len(self._slots)]

    def build(self, numbers: pl.Series) -> Iterator[Task]:
        """The tasks with these numbers. Only a few items are in Python's memory at once."""
        width = len(self._slots)
        for start in range(0, len(numbers), _ITEMS_AT_A_TIME):
            some = numbers.slice(start, _ITEMS_AT_A_TIME)
            rows = self._items.frame[some // width].iter_rows(named=True)
            for number, fields in zip(some.to_list(), rows, strict=True):
                yield self._task(fields, self._slots[number % width])

    def judgments(self) -> pl.DataFrame:
        """Who and what each planned judgment is about, with its `task` and its `part` of that."""
        parts = pl.DataFrame(
            [
                (index, part, criterion.name, slot.order, slot.repeat)
                for index, slot in enumerate(self._slots)
                for part, criterion in enumerate(slot.criteria)
            ],
            schema={"slot": pl.Int64, "part": pl.Int32}
            | {name: JUDGMENTS[name] for name in ("criterion", "order", "repeat")},
            orient="row",
        )
        items = self._items.frame.select("item_id").with_row_index("row")
        return items.join(parts, how="cross", maintain_order="left_right").select(
            "item_id",
            "criterion",
            "order",
            "repeat",
            "part",
            judge=pl.lit(self.live.name, JUDGMENTS["judge"]),
            task=pl.col("row").cast(pl.Int64) * len(self._slots) + pl.col("slot"),
        )

    def _task(self, fields: dict[str, Any], slot: Slot) -> Task:
        item_id, cluster = fields.pop("item_id"), fields.pop(CLUSTER, None)
        for name in self._items.structured:
            if fields.get(name) is not None:
                fields[name] = json.loads(fields[name])
        if slot.order == "ba" and (sides := slot.criteria[0].sides):
            fields[sides[0]], fields[sides[1]] = fields[sides[1]], fields[sides[0]]
        task = Task(
            item_id=item_id,
            fields=fields,
            criteria=slot.criteria,
            order=slot.order,
            repeat=slot.repeat,
            variant=self._variant,
        )
        if self.live.with_examples:
            task = self.live.with_examples(task, cluster)
            self.criteria.update((id(each), each) for each in task.criteria)
        return task


def _slots(rubric: Rubric, options: CallOptions) -> Iterator[Slot]:
    # Criteria share a call only if they swap the same sides, or none.
    groups: dict[object, list[Criterion]] = defaultdict(list)
    for criterion in rubric.criteria.values():
        groups[criterion.sides if options.one_call else criterion.name].append(criterion)
    pairwise: tuple[Order, ...] = ("ab", "ba") if options.orders == "both" else ("ab",)
    for criteria in groups.values():
        for order in pairwise if criteria[0].sides else (None,):
            for repeat in range(options.repeats):
                yield Slot(tuple(criteria), order, repeat)
