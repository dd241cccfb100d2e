"""Where judges are opened and attempts are made. By default, in this process."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from judgelab.model.calls import Price
from judgelab.model.errors import Problems
from judgelab.model.rubric import Criterion
from judgelab.runner.attempt import Attempt, attempt
from judgelab.runner.scrubbing import Scrubber
from judgelab.workflows.live_judge import LiveJudge
from judgelab.workflows.scoring.readiness import checked_price, require_price, starting


@dataclass(frozen=True)
class Ready:
    attempt: Attempt
    price: Price | None


class Place(Protocol):
    """A judge is known by its entry: its index among the job's judges."""

    async def open(self, judges: Mapping[int, LiveJudge]) -> Mapping[int, Ready]:
        """Raises InputError with all that keeps them from starting."""

    def expect(self, entry: int, criteria: Iterable[Criterion]) -> None:
        """Says which criteria the judge's next requests were prepared from."""

    async def close(self) -> None: ...


class ThisProcess:
    def __init__(self, budget_usd: float | None, tell: Callable[[str, str], None]) -> None:
        self._budget_usd = budget_usd
        self._tell = tell
        self._opened = AsyncExitStack()

    async def open(self, judges: Mapping[int, LiveJudge]) -> Mapping[int, Ready]:
        # Every judge is checked before any is opened, and opened before any is called.
        problems, ready = Problems(), {}
        for entry, live in judges.items():
            with problems.gathering(live.name):
                ready[entry] = self._checked(live)
        problems.raise_any()
        for live in judges.values():
            with problems.gathering(live.name), starting(live):
                await live.judge.open()
                self._opened.push_async_callback(self._close, live)
        problems.raise_any()
        return ready

    def expect(self, entry: int, criteria: Iterable[Criterion]) -> None:
        """These very judges prepared the requests, and so have seen the criteria."""

    async def close(self) -> None:
        await self._opened.aclose()

    def _checked(self, live: LiveJudge) -> Ready:
        price = checked_price(live)
        require_price(live, price, self._budget_usd)
        return Ready(partial(attempt, live.judge, live.options, Scrubber.of(live.judge)), price)

    async def _close(self, live: LiveJudge) -> None:
        try:
            await live.judge.close()
        except Exception as error:
            self._tell(live.name, f"could not be closed: {Scrubber.of(live.judge).message(error)}")
