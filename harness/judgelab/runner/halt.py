"""The signal that a judge is to start no further call."""

import asyncio
from contextlib import suppress


class Halted(Exception):
    """The call was given up before it had an outcome, so a later run makes it."""


class Halt:
    def __init__(self) -> None:
        self.reason: str | None = None
        self._event = asyncio.Event()

    def set(self, reason: str) -> None:
        """The first reason stands."""
        self.reason = self.reason or reason
        self._event.set()

    def check(self) -> None:
        if self.reason:
            raise Halted

    async def sleep(self, seconds: float) -> None:
        """Raises Halted as soon as there is nothing left to wait for."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._event.wait()
        self.check()
