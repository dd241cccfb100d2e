"""One attempt at a call, wherever the judge is: its deadline, and making its reply safe."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from judgelab.model.calls import CallError, Fault, Reply, Request
from judgelab.runner.scrubbing import Scrubber
from judgelab.sdk import CallingJudge, CallOptions

Attempt = Callable[[Request], Awaitable[Reply]]


class TimedOut(CallError):
    """A provider may still bill the reply that came too late."""


class Lost(Exception):
    """The worker that had the attempt is gone. The judge is not at fault, and may have billed."""


async def attempt(
    judge: CallingJudge, options: CallOptions, scrubber: Scrubber, request: Request
) -> Reply:
    started = time.perf_counter()
    raw = await _within_deadline(judge, request, options.timeout_s)
    if not isinstance(raw, Reply):
        raise TypeError(f"call() returned a {type(raw).__name__}, not a Reply")
    cost = options.price.of(raw.input_tokens, raw.output_tokens) if options.price else None
    return scrubber.reply(raw, time.perf_counter() - started, cost)


async def _within_deadline(judge: CallingJudge, request: Request, timeout_s: float) -> Reply:
    try:
        async with asyncio.timeout(timeout_s) as deadline:
            return await judge.call(request)
    except TimeoutError as error:
        if not deadline.expired():
            raise TimedOut(Fault.TRANSIENT, f"timed out. {error}") from error
        late = f"no reply within {timeout_s:g} s. Raise timeout_s to wait longer."
        raise TimedOut(Fault.TRANSIENT, late) from None
