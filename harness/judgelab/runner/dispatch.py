"""Keeping every endpoint busy, with no more calls in memory than are in flight."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterator, Mapping

from judgelab.model.calls import Reply, Request
from judgelab.runner.caller import Caller, Failure
from judgelab.runner.lane import Lane
from judgelab.runner.open_files import allow_open_files

Call = tuple[str, Callable[[], Request]]
"""A key, and the function that prepares its request."""
Deliver = Callable[[Caller, str, Reply | Failure], Awaitable[None]]
"""Takes an outcome at once. While it then waits, no call starts in that one's place."""
_Turns = deque[tuple[Caller, Iterator[Call]]]

_STARTS_AT_A_TIME = 4


async def dispatch(calls: Mapping[Caller, Iterator[Call]], deliver: Deliver) -> None:
    """Returns when each judge's calls have run out, or the judge has been halted."""
    lanes: dict[Lane, _Turns] = defaultdict(deque)
    for caller, its_calls in calls.items():
        lanes[caller.lane].append((caller, its_calls))
    allow_open_files(sum(caller.lane.gate.most for caller in calls))  # each judge keeps its own
    async with asyncio.TaskGroup() as workers:
        for lane, turns in lanes.items():
            starts = asyncio.Semaphore(_STARTS_AT_A_TIME)
            for _ in range(lane.gate.most):
                workers.create_task(_work(turns, starts, deliver))


async def _work(turns: _Turns, starts: asyncio.Semaphore, deliver: Deliver) -> None:
    while next_call := _next_call(turns):
        caller, (key, prepare) = next_call
        if caller.judge.endpoint:
            # Calls that start together end together, and then each waits for all to be read.
            async with starts:
                await asyncio.sleep(0)
        else:
            await asyncio.sleep(0)  # a judge that never waits would starve the others, and Ctrl-C
        outcome = await caller.ask(prepare)
        if outcome is not None:
            await deliver(caller, key, outcome)


def _next_call(turns: _Turns) -> tuple[Caller, Call] | None:
    """Judges take turns, so that a run which stops early has judged the same items with each."""
    while turns:
        caller, calls = turns[0]
        if not caller.halt.reason and (call := next(calls, None)):
            turns.rotate(-1)
            return caller, call
        turns.popleft()
    return None
