"""Requests and tokens a minute, spread evenly: providers also enforce them by the second."""

import asyncio
import time

from judgelab.runner.halt import Halt

_CATCH_UP_S = 0.02  # sleeps overrun, which would otherwise waste part of a high limit


class _Allowance:
    def __init__(self, per_minute: float | None) -> None:
        self.seconds_each = 60 / per_minute if per_minute else 0.0
        self.free_at = time.monotonic()

    def spend(self, amount: float) -> None:
        start = max(self.free_at, time.monotonic() - _CATCH_UP_S)
        self.free_at = start + amount * self.seconds_each


class Pacer:
    def __init__(self, requests_per_minute: float | None, tokens_per_minute: float | None) -> None:
        self.counts_tokens = tokens_per_minute is not None
        self._requests = _Allowance(requests_per_minute)
        self._tokens = _Allowance(tokens_per_minute)
        self._queue = asyncio.Lock()

    async def take(self, tokens: int, halt: Halt) -> None:
        """Waits until a request of about this many tokens may start."""
        async with self._queue:
            halt.check()
            while (wait := self._free_at() - time.monotonic()) > 0:
                await halt.sleep(wait)
            self._requests.spend(1)
            self._tokens.spend(tokens)

    def correct(self, further_tokens: int) -> None:
        """Settles the difference between a forecast and what the server counted."""
        self._tokens.spend(further_tokens)

    def _free_at(self) -> float:
        return max(self._requests.free_at, self._tokens.free_at)
