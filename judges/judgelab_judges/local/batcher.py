"""Gathering the calls in flight into batches for a model."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

In = TypeVar("In")
Out = TypeVar("Out")


@dataclass(frozen=True)
class _Waiting(Generic[In, Out]):
    input: In
    kind: Hashable
    length: int
    output: asyncio.Future[Out]


class Batcher(Generic[In, Out]):
    """Runs one batch at a time, in a thread. A batch holds inputs of one kind and like length."""

    def __init__(self, run: Callable[[Sequence[In]], Sequence[Out]], size: int) -> None:
        self._run = run
        self._size = size
        self._waiting: list[_Waiting[In, Out]] = []
        self._working: asyncio.Task[None] | None = None

    async def submit(self, value: In, kind: Hashable, length: int) -> Out:
        output: asyncio.Future[Out] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(value, kind, length, output))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return await output

    async def _work(self) -> None:
        while batch := self._next_batch():
            try:
                outputs = await asyncio.to_thread(self._run, [each.input for each in batch])
            except Exception as error:
                for each in batch:
                    if not each.output.done():
                        each.output.set_exception(error)
                continue
            for each, output in zip(batch, outputs, strict=True):
                if not each.output.done():
                    each.output.set_result(output)

    def _next_batch(self) -> list[_Waiting[In, Out]]:
        """The oldest input, so that none waits for ever, with those that need least padding."""
        waiting = [each for each in self._waiting if not each.output.done()]
        if not waiting:
            self._waiting = []
            return []
        oldest = waiting[0]
        alike = [each for each in waiting if each.kind == oldest.kind]
        batch = sorted(alike, key=lambda each: abs(each.length - oldest.length))[: self._size]
        taken = {id(each) for each in batch}
        self._waiting = [each for each in waiting if id(each) not in taken]
        return batch
