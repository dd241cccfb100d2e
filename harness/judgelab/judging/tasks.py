"""A workload, its results, and its tasks, numbered so that any can be rebuilt when it is needed."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from judgelab.judging.slots import Shape, Slot, shape_of, slots_of
from judgelab.model.budget import Budget
from judgelab.model.calls import Request, Task
from judgelab.model.image_files import IMAGE_FILES, files_in
from judgelab.model.result import CallCounts, Stop
from judgelab.model.rubric import Rubric
from judgelab.model.tables import CLUSTER, JUDGMENTS, Items, Subject
from judgelab.sdk.function_judge import FunctionJudge
from judgelab.stats.arrays import Ints, spans
from judgelab.study.live_judge import LiveJudge

_TASKS_AT_A_TIME = 1_000
_MOST_KEPT, _MOST_BYTES_KEPT = 20_000, 20_000_000


@dataclass(frozen=True, kw_only=True)
class Workload:
    """Which judges to call, on which items."""

    judges: Sequence[LiveJudge]
    items: Items
    """`item_id` and the fields that judges may see, in the order in which to call."""
    rubric: Rubric
    concurrency: int
    """Calls in flight for each endpoint."""
    budget: Budget = field(default_factory=lambda: Budget(None))
    variant: str | None = None
    occasion: str | None = None
    """Set to ask again past the cache. The new replies are kept apart from the old."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers make the calls."""
    asked: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """A judge that is named makes only the calls about its rows: of item_id, criterion or part."""
    cached_only: bool = False
    wait: bool = True
    """For batches to end. Otherwise they are left running, and their judgments `pending`."""
    only_parts: frozenset[Subject] | None = None
    """Set to ask about these parts, and not about all that the items have."""


@dataclass(frozen=True, kw_only=True)
class CallResults:
    judgments: pl.DataFrame
    """A row for every planned judgment, `pending` where the run did not reach it."""
    calls: CallCounts
    stopped: tuple[str, ...]
    """Each reason why the run ended early, with its remedy."""
    interrupted: bool

    @staticmethod
    def joined(parts: "Sequence[CallResults]") -> "CallResults":
        """Of one command's workloads, in their order."""
        calls = parts[0].calls
        for part in parts[1:]:
            calls = part.after(calls)
        judgments = pl.concat(part.judgments for part in parts)
        return replace(parts[-1], judgments=judgments, calls=calls)

    @property
    def stop(self) -> Stop:
        return Stop(
            partial=bool(self.stopped), stopped=list(self.stopped), interrupted=self.interrupted
        )

    def after(self, earlier: CallCounts) -> CallCounts:
        """With the calls of the command's earlier workloads. Its budget has counted them all."""
        return CallCounts(
            made=earlier["made"] + self.calls["made"],
            cached=earlier["cached"] + self.calls["cached"],
            failed=earlier["failed"] + self.calls["failed"],
            cost_usd=self.calls["cost_usd"],
        )


class Tasks:
    """They are numbered item by item. Items with the same parts share their slots."""

    def __init__(self, live: LiveJudge, workload: Workload) -> None:
        self.live, self.occasion = live, workload.occasion
        self._items, self._variant = workload.items, workload.variant
        self._images = workload.rubric.images
        shapes, shape_of_row = _shapes(workload)
        rubric = live.worded(workload.rubric)
        of_shapes = [list(slots_of(rubric, live.options, shape)) for shape in shapes]
        self._slots = [slot for own in of_shapes for slot in own]
        sizes = np.array([len(own) for own in of_shapes], np.intp)
        self._row = np.repeat(np.arange(len(shape_of_row)), sizes[shape_of_row])
        self._slot = spans((sizes.cumsum() - sizes)[shape_of_row], sizes[shape_of_row])
        if (asked := workload.asked.get(live.name)) is not None:
            wanted = self.judgments().join(asked, asked.columns, "semi", nulls_equal=True)
            kept = wanted["task"].unique().sort().to_numpy()
            self._row, self._slot = self._row[kept], self._slot[kept]
        self.calls_an_item = int(sizes.max(initial=1))
        """At most."""
        self.criteria = {id(each): each for slot in self._slots for each in slot.criteria}
        """Those of the tasks built so far, by id. Few-shot examples make new ones."""
        self._kept: dict[int, Request] = {}
        # A function's request is little more than its item, so its size is known beforehand.
        self._keeps_requests = (
            isinstance(live.judge, FunctionJudge)
            and not self._images
            and len(self) <= _MOST_KEPT
            and self._items.frame.estimated_size() * self.calls_an_item <= _MOST_BYTES_KEPT
        )

    def __len__(self) -> int:
        return len(self._row)

    def slot(self, number: int) -> Slot:
        return self._slots[self._slot.item(number)]

    def slot_numbers(self, numbers: pl.Series) -> pl.Series:
        """Tasks that have the same one are read alike."""
        return pl.Series("slot", self._slot[numbers.to_numpy()])

    def build(self, numbers: pl.Series) -> Iterator[Task]:
        """The tasks with these numbers. Only a few items are in Python's memory at once."""
        for start in range(0, len(numbers), _TASKS_AT_A_TIME):
            some = numbers.slice(start, _TASKS_AT_A_TIME).to_numpy()
            rows, own = np.unique(self._row[some], return_inverse=True)
            items = self._items.frame[rows].rows(named=True)
            for slot, item in zip(self._slot[some].tolist(), own.tolist(), strict=True):
                yield self._task(items[item].copy(), self._slots[slot])

    def prepare(self, number: int, task: Task) -> Request:
        request = self.live.judge.prepare(task)
        if self._keeps_requests:
            self._kept[number] = request
        return request

    def requests(self, numbers: pl.Series) -> Iterator[Callable[[], Request]]:
        """For each of these tasks, the function that gives its request."""
        if self._kept.keys() >= set(listed := numbers.to_list()):
            return (partial(self._kept.pop, number) for number in listed)
        return (partial(self.live.judge.prepare, task) for task in self.build(numbers))

    def judgments(self) -> pl.DataFrame:
        """Who and what each planned judgment is about, with its `task` and its `place` in that."""
        of_slots = pl.DataFrame(
            [
                (index, place, *subject, slot.order, slot.repeat)
                for index, slot in enumerate(self._slots)
                for place, subject in enumerate(slot.subjects)
            ],
            schema={"slot": pl.Int64, "place": pl.Int32}
            | {name: JUDGMENTS[name] for name in ("criterion", "part", "order", "repeat")},
            orient="row",
        )
        tasks = pl.DataFrame({"item_id": self._items.ids.gather(self._row), "slot": self._slot})
        tasks = tasks.with_columns(
            task=pl.int_range(pl.len()), judge=pl.lit(self.live.name, JUDGMENTS["judge"])
        )
        return tasks.join(of_slots, "slot", maintain_order="left_right").drop("slot")

    def _task(self, fields: dict[str, Any], slot: Slot) -> Task:
        item_id, cluster = fields.pop("item_id"), fields.pop(CLUSTER, None)
        files = files_in(fields.pop(IMAGE_FILES, None))
        for name in self._items.structured:
            if fields.get(name) is not None:
                fields[name] = json.loads(fields[name])
        shown = self.live.with_images(fields, files, self._images)
        task = self.live.with_examples(slot.task(item_id, shown, self._variant), cluster)
        if self.live.examples:
            self.criteria.update((id(each), each) for each in task.criteria)
        return task


def _shapes(workload: Workload) -> tuple[list[Shape], Ints]:
    """The distinct ones, and which of them each item has."""
    items, rubric = workload.items, workload.rubric
    if not (fields := rubric.fields_with_parts):
        return [()], np.zeros(items.frame.height, np.intp)
    codes: dict[Shape, int] = {}
    rows = items.frame.select(fields).iter_rows(named=True)
    shapes = (shape_of({f: items.decoded(f, row[f]) for f in fields}, rubric) for row in rows)
    if (wanted := workload.only_parts) is not None:
        shapes = (
            tuple(
                (each, tuple(p for p in parts if (item_id, p) in wanted)) for each, parts in shape
            )
            for item_id, shape in zip(items.frame["item_id"], list(shapes), strict=True)
        )
    of_rows = np.array([codes.setdefault(shape, len(codes)) for shape in shapes], np.intp)
    return list(codes), of_rows
