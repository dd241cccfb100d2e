"""The connection to a Dask scheduler, and the only home of `distributed`."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from judgelab.model.errors import InputError, quoted
from judgelab.runner.scrubbing import Scrubber

CONNECT_S = 10.0
_CLOSE_S = 2.0


class Scheduler:
    def __init__(self, address: str) -> None:
        self.address = address
        self._client: Any = None

    async def connect(self) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError(
                "--scheduler needs the extra `dask`. In judgelab's checkout, run: "
                'pip install ".[dask]" (or anywhere: pip install distributed)'
            ) from error
        remedy = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        if not self.address.strip():
            raise InputError(f"The scheduler's address is empty. {remedy}")
        try:
            self._client = Client(
                self.address, asynchronous=True, set_as_default=False, timeout=CONNECT_S
            )
            await self._client
        except Exception as error:
            raise InputError(
                f"No Dask scheduler answers at {quoted(self.address)} "
                f"({Scrubber().message(error)}). {remedy}"
            ) from error

    async def workers(self) -> set[str]:
        """Their addresses. There are none once the scheduler itself has gone."""
        try:
            return set(await self._client.nthreads())
        except Exception:
            return set()

    async def run(self, worker: str, function: Callable[..., Any], *arguments: object) -> Any:
        """Not as a task, which Dask would repeat on losing a worker, past limits and budget."""
        return (await self._client.run(function, *arguments, workers=[worker]))[worker]

    async def close(self) -> None:
        if self._client:
            with suppress(OSError):
                await asyncio.wait_for(self._client.close(), _CLOSE_S)
