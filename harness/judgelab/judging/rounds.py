"""A whole workload: one round of plan, call and read, and another for each re-ask."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from judgelab.judging.caller import Failure
from judgelab.judging.dispatcher import Dispatcher
from judgelab.judging.event_loop import run_to_end
from judgelab.judging.plan import Plan, Planner
from judgelab.judging.scrubbing import Notices
from judgelab.judging.slots import UNREADABLE
from judgelab.judging.tasks import CallResults, Tasks, Workload
from judgelab.model.judgment import Status
from judgelab.model.observer import Observer
from judgelab.model.result import CallCounts
from judgelab.model.tables import JUDGMENTS, OF_A_JUDGMENT, cells_of, conform
from judgelab.sdk.function_judge import FunctionJudge
from judgelab.store.database import Store
from judgelab.store.replies import load_replies, replies_in

_REPLIES_AT_A_TIME = 10_000
_UNREADABLE = pl.col("status").is_in([status.value for status in UNREADABLE])
_PLANNED = pl.Schema({"entry": pl.Int32, "task": pl.Int64, "place": pl.Int32})
"""The columns that say which planned judgment a row answers."""
_OF_REPLY = ("cost_usd", "latency_s", "reply_key")
_ANSWERS = pl.Schema({**_PLANNED, **OF_A_JUDGMENT, **{name: JUDGMENTS[name] for name in _OF_REPLY}})
_READ = pl.Schema(
    {"read": pl.UInt32(), "place": pl.Int32(), **OF_A_JUDGMENT, "cost_usd": pl.Float64()}
)
_Row = tuple[Any, ...]


def call_judges(workload: Workload, store: Store, observer: Observer) -> CallResults:
    """All replies are read back from the store, so a fresh run and a cached one take one path."""
    found: list[CallResults] = []
    call_judges_on_each([workload], store, observer, found.append)
    return found[0]


def call_judges_on_each(
    workloads: Iterable[Workload],
    store: Store,
    observer: Observer,
    deliver: Callable[[CallResults], None],
    ahead: Iterable[Workload] = (),
) -> None:
    """Workloads of the same judges, in the same order. Each is taken once the last is delivered.

    Judges stay open from one to the next, and their limits and halts carry over. `ahead`
    gives the same workloads again, so that all their batches are sent before any is waited for.
    """
    run_to_end(_call_on_each(iter(workloads), store, observer, deliver, ahead))


async def _call_on_each(
    workloads: Iterator[Workload],
    store: Store,
    observer: Observer,
    deliver: Callable[[CallResults], None],
    ahead: Iterable[Workload],
) -> None:
    if (first := next(workloads, None)) is None:
        return
    notices = Notices(observer)
    async with Dispatcher(first, store, observer, notices) as dispatcher:
        if first.wait and not first.cached_only and any(live.is_batched for live in first.judges):
            await _send_ahead(ahead, dispatcher, store, observer, notices)
        for workload in chain([first], workloads):
            deliver(await _call_in_rounds(workload, dispatcher, store, observer, notices))


async def _send_ahead(
    workloads: Iterable[Workload],
    dispatcher: Dispatcher,
    store: Store,
    observer: Observer,
    notices: Notices,
) -> None:
    for workload in workloads:
        if dispatcher.interrupted:
            return
        judges = [Tasks(live, workload) for live in workload.judges]
        batched = [pl.int_range(len(t) if t.live.is_batched else 0, eager=True) for t in judges]
        plan = Planner(judges, store, observer, notices).plan(batched, 0)
        await dispatcher.send_ahead(plan, judges)


async def _call_in_rounds(
    workload: Workload, dispatcher: Dispatcher, store: Store, observer: Observer, notices: Notices
) -> CallResults:
    judges = [Tasks(live, workload) for live in workload.judges]
    planner = Planner(judges, store, observer, notices, saved=dispatcher.saved)
    reader = _Reader(judges, store, observer, notices)
    cached, made_before = 0, dispatcher.made
    dispatcher.failures.clear()

    async def ask(planned: Callable[[], Plan]) -> pl.DataFrame:
        nonlocal cached
        plan, called = await dispatcher.complete(planned, judges)
        with store.held():  # so that finding and reading share one opening
            plan = plan.located(store)
            stored = plan.asks.drop_nulls("position")["reply_key"]
            cached += len(stored) - int(called.is_in(stored.implode()).sum())
            return reader.answers(plan, dispatcher.failures)

    answers = await ask(planner.everything)
    for reask in range(1, max((live.options.reasks for live in workload.judges), default=0) + 1):
        again = partial(planner.plan, _unreadable_tasks(answers, workload, reask), reask)
        answers = _improved(answers, await ask(again))
    judgments = _judgments(judges, answers)
    _mention_missing_probabilities(judgments, notices)
    failed = judgments.filter(~pl.col("status").is_in([Status.OK.value, Status.PENDING.value]))
    made, spent = dispatcher.made - made_before, dispatcher.budget.spent_usd
    calls = CallCounts(made=made, cached=cached, failed=failed.height, cost_usd=spent)
    return CallResults(
        judgments=judgments,
        calls=calls,
        stopped=dispatcher.stopped,
        interrupted=dispatcher.interrupted,
    )


def _unreadable_tasks(answers: pl.DataFrame, workload: Workload, reask: int) -> list[pl.Series]:
    unreadable = answers.filter(_UNREADABLE).select("entry", "task").unique().sort("task")
    return [
        unreadable.filter(pl.col("entry") == entry, live.options.reasks >= reask)["task"]
        for entry, live in enumerate(workload.judges)
    ]


def _improved(answers: pl.DataFrame, again: pl.DataFrame) -> pl.DataFrame:
    """A new reply replaces only what could not be read, and adds to the cost of all it covers."""
    both = answers.join(again.drop_nulls("reply_key"), list(_PLANNED), "left", suffix="_again")
    replied = pl.col("reply_key_again").is_not_null()
    replaced = (
        pl.when(replied & _UNREADABLE).then(f"{name}_again").otherwise(name).alias(name)
        for name in (*OF_A_JUDGMENT, "reply_key")
    )
    summed = (
        pl.when(replied).then(pl.col(name) + pl.col(f"{name}_again")).otherwise(name).alias(name)
        for name in ("cost_usd", "latency_s")
    )
    return both.with_columns(*replaced, *summed).select(answers.columns)


def _judgments(judges: Sequence[Tasks], answers: pl.DataFrame) -> pl.DataFrame:
    frames = [pl.DataFrame(schema=JUDGMENTS)]
    for entry, tasks in enumerate(judges):
        own = answers.filter(pl.col("entry") == entry)
        rows = tasks.judgments().join(own, ["task", "place"], "left", maintain_order="left")
        status = pl.col("status").fill_null(Status.PENDING.value)
        frames.append(conform(rows.with_columns(status), JUDGMENTS))
    return pl.concat(frames)


def _mention_missing_probabilities(judgments: pl.DataFrame, notices: Notices) -> None:
    if not judgments["probabilities"].count():
        return
    scores = judgments.lazy().filter(pl.col("status") == Status.OK.value)
    counts = scores.group_by("judge", "criterion", maintain_order=True).agg(
        pl.col("probabilities").null_count(), pl.len()
    )
    for judge, criterion, without, total in counts.collect().iter_rows():
        if 0 < without < total:
            notices.tell(
                judge, f"{without:,} of {total:,} scores of {criterion} lack probabilities."
            )


class _Reader:
    """Turns the replies and failures of a plan into rows."""

    def __init__(
        self, judges: Sequence[Tasks], store: Store, observer: Observer, notices: Notices
    ) -> None:
        self._judges = judges
        self._store = store
        self._observer = observer
        self._notices = notices

    def answers(self, plan: Plan, failures: Mapping[str, Failure]) -> pl.DataFrame:
        """A row for each judgment that has a reply or a failure, in no particular order."""
        stored = plan.asks.drop_nulls("position").sort("position")
        frames = [_frame(self._of_failures(plan, failures), _ANSWERS)]
        done = 0
        for asks in stored.iter_slices(_REPLIES_AT_A_TIME):
            rows = asks.join(load_replies(self._store, asks["position"]), "position")
            for (entry,), own in rows.partition_by("entry", as_dict=True).items():
                frames.append(self._of_replies(self._judges[entry], own))
            done += asks.height
            self._observer.progress("Reading replies", done, stored.height)
        return pl.concat(frames)

    def _of_failures(self, plan: Plan, failures: Mapping[str, Failure]) -> Iterator[_Row]:
        if not (failures or plan.unprepared):
            return
        for entry, task, key, _ in plan.asks.filter(pl.col("position").is_null()).iter_rows():
            if failure := failures.get(key) if key else plan.unprepared[entry, task]:
                judgments = self._judges[entry].slot(task).failed(failure.status, failure.message)
                for place, judgment in enumerate(judgments):
                    yield entry, task, place, *cells_of(judgment), None, None, None

    def _of_replies(self, tasks: Tasks, rows: pl.DataFrame) -> pl.DataFrame:
        """A function gives the same few answers over and over, and each is read once."""
        alike = pl.col("row")
        if isinstance(tasks.live.judge, FunctionJudge):
            alike = alike.first().over(pl.lit(tasks.slot_numbers(rows["task"])), "text", "cost_usd")
        rows = rows.with_row_index("row").with_columns(read=alike)
        read = _frame(self._read(tasks, rows.filter(pl.col("row") == pl.col("read"))), _READ)
        return rows.drop("cost_usd").join(read, "read").select(*_ANSWERS)

    def _read(self, tasks: Tasks, rows: pl.DataFrame) -> Iterator[_Row]:
        price = tasks.live.options.price
        for row, task, reply in zip(rows["row"], rows["task"], replies_in(rows), strict=True):
            judgments = tasks.slot(task).read(tasks.live, reply, self._notices)
            stated = price.of_reply(reply) if price else None
            cost = reply.cost_usd if stated is None else stated
            # Criteria that shared a call share its cost, so that the column adds up.
            share = None if cost is None else cost / len(judgments)
            for place, judgment in enumerate(judgments):
                yield row, place, *cells_of(judgment), share


def _frame(rows: Iterator[_Row], schema: pl.Schema) -> pl.DataFrame:
    columns = list(zip(*rows, strict=True))
    return pl.DataFrame(columns or None, schema=schema, orient="col")
