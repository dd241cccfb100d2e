"""What a Dask worker runs: it hands each message to its command's host, in the host's thread."""

import asyncio
import logging
import pickle
import threading
from typing import Any

from judgelab.model.errors import InputError
from judgelab.workflows.scoring.cluster.host import Host

# A command that was killed cannot say goodbye. One that was only busy opens its judges again.
_ABANDONED_AFTER_S = 600.0
_LAST_ANSWER_S = 3.0
_visits: dict[str, "_Visit"] = {}


class _Visit:
    """A loop of its own, as a judge that computes or loads a model would silence the worker."""

    def __init__(self, name: str, budget_usd: float | None) -> None:
        self.loop = asyncio.new_event_loop()
        self._name, self._host = name, Host(budget_usd)
        self._expiry: asyncio.TimerHandle | None = None
        threading.Thread(target=self._run, name="judgelab", daemon=True).start()

    async def answer(self, verb: str, arguments: tuple[Any, ...]) -> object:
        self._stay()
        try:
            return await getattr(self._host, verb)(*arguments)
        except InputError as error:
            return InputError(*error.problems)  # without its cause, which may quote a key
        finally:
            self._stay()

    def _stay(self) -> None:
        if self._expiry:
            self._expiry.cancel()
        self._expiry = self.loop.call_later(_ABANDONED_AFTER_S, self.loop.stop)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop):
            self.loop.run_forever()
            del _visits[self._name]
            self.loop.run_until_complete(self._host.close())
            # A message cut short would show as an error in the scheduler's log.
            if unanswered := asyncio.all_tasks(self.loop):
                self.loop.run_until_complete(asyncio.wait(unanswered, timeout=_LAST_ANSWER_S))


async def judgelab_begin(name: str, budget_usd: float | None) -> None:
    logging.getLogger("distributed.worker").addFilter(_is_not_about_a_message)
    _visits[name] = _Visit(name, budget_usd)


async def judgelab_message(name: str, message: bytes) -> bytes:
    """Bytes both ways, so that the scheduler in between needs no judgelab."""
    visit = _visits[name]
    answer = asyncio.run_coroutine_threadsafe(visit.answer(*pickle.loads(message)), visit.loop)
    return pickle.dumps(await asyncio.wrap_future(answer))


async def judgelab_end(name: str) -> None:
    if visit := _visits.get(name):
        visit.loop.call_soon_threadsafe(visit.loop.stop)


def _is_not_about_a_message(record: logging.LogRecord) -> bool:
    """Dask logs a line for each, and there can be a hundred a second."""
    return record.args != (judgelab_message.__name__,)
