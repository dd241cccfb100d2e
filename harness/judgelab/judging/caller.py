"""One judge's calls, each from its first attempt through any retries to a reply or a failure."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from judgelab.judging.executor import Lost, Ready, TimedOut
from judgelab.judging.limits import ConcurrencyLimit, EndpointLimits, Halt, Halted, RateLimit
from judgelab.judging.scrubbing import Notices, Scrubber
from judgelab.judging.track_record import TrackRecord
from judgelab.model.budget import Budget
from judgelab.model.calls import CallError, Fault, Reply, Request
from judgelab.model.judgment import Status
from judgelab.study.live_judge import LiveJudge

if TYPE_CHECKING:
    from tenacity import RetryCallState

FIRST_WAIT_S = 0.5
_LONGEST_WAIT_S = 30.0
_MOST_JITTER_S = 1.0
LONGEST_RETRY_AFTER_S = 300
_MOST_WORKERS_LOST = 3
_ESTIMATED = "a call's cost is unknown, so budget_usd goes by an estimate of its tokens."
_UNPRICED = (
    "a call's cost is unknown, so budget_usd does not count it. "
    "State price: {input: ..., output: ...} in dollars for a million tokens."
)


@dataclass(frozen=True, slots=True)
class Failure:
    """A call that ended with no reply. It is not cached, so the next run tries again."""

    status: Status
    message: str


class Caller:
    """It keeps the limits and the budget in this process, so that they hold over all workers."""

    def __init__(
        self,
        live: LiveJudge,
        ready: Ready,
        limits: EndpointLimits,
        budget: Budget,
        notices: Notices,
        *,
        may_halt: bool = True,
    ) -> None:
        """A run halts at a hopeless fault. A service fails that call, and tries the next."""
        self.judge, self.limits, self.halt = live.judge, limits, Halt()
        self._name, self._options = live.name, live.options
        self._ready, self._budget, self._may_halt = ready, budget, may_halt
        self._notice = partial(notices.tell, live.name)
        self._scrubber = Scrubber.of(live.judge)
        self._is_free = ready.price is not None and ready.price.is_free
        self._has_retried = False
        self.record = TrackRecord()

    @property
    def silence(self) -> str | None:
        """Why the run says nothing of the judge, if no call has had a reply."""
        if (failure := self.record.silence) is None:
            return None
        return (
            f"{self._name} got no reply to any call: {failure.rstrip('.')}. "
            "Run again once that is mended."
        )

    async def ask(self, prepare: Callable[[], Request]) -> Reply | Failure | None:
        """The call's outcome, or None if the judge was halted before it had one."""
        try:
            reply = await self._with_retries(prepare())
        except Halted:
            return None
        except Exception as error:
            failure = self.failed(error)
            self._halt_if_given_up(failure.message)
            return failure
        return self.replied(reply)

    def replied(self, reply: Reply) -> Reply:
        self.record.replied()
        if reply.notice:
            self._notice(reply.notice)
        return reply

    async def _with_retries(self, request: Request) -> Reply:
        # tenacity takes over only after a failure. Measured around every call, it adds a third to
        # an `endpoint` call's CPU, over half to a function's, and 20 ms to a frozen judge's start.
        try:
            return await self._attempt(request)
        except CallError as error:
            if not is_retried(error):
                raise
            return await self._retry(request, error)

    async def _retry(self, request: Request, first_error: CallError) -> Reply:
        from tenacity import AsyncRetrying, retry_if_exception

        if not self._has_retried and self._options.attempts > 1:
            self._has_retried = True
            self._notice(f"trying again after a failure: {self._scrubber.message(first_error)}")
        patience = _Patience(self._options.attempts, self.limits.concurrency)
        async for attempt in AsyncRetrying(
            retry=retry_if_exception(is_retried),
            stop=patience.is_used_up,
            wait=lambda state: wait_after(_error_of(state), state.attempt_number),
            sleep=self.halt.sleep,
            reraise=True,
        ):
            with attempt:
                if attempt.retry_state.attempt_number == 1:
                    raise first_error  # so that it is counted, and waited after, like any other
                reply = await self._attempt(request)
        return reply

    async def _attempt(self, request: Request) -> Reply:
        for _ in range(_MOST_WORKERS_LOST):
            try:
                return await self._within_limits(request)
            except Lost:
                continue
        raise CallError(
            Fault.REJECTED,
            f"{_MOST_WORKERS_LOST} workers were lost while they had this call. "
            "See their logs: an item may be too much for their memory.",
        )

    async def _within_limits(self, request: Request) -> Reply:
        concurrency, rate = self.limits.concurrency, self.limits.rate
        ticket = await concurrency.enter()
        try:
            reply = await (self._paced(request, rate) if rate else self._call(request))
        except CallError as error:
            if error.fault is Fault.THROTTLED:
                concurrency.throttled(ticket)
            self._halt_if_hopeless(error)
            raise
        else:
            concurrency.succeeded()
            return reply
        finally:
            concurrency.leave()

    async def _paced(self, request: Request, rate: RateLimit) -> Reply:
        forecast = self.judge.forecast(request) if rate.counts_tokens else None
        expected = forecast.input_tokens + forecast.output_tokens if forecast else 0
        await rate.take(expected, self.halt)
        used = None
        try:
            used = await self._call(request)
        except CallError as error:
            used = error.billed
            raise
        finally:
            if used and used.input_tokens is not None and used.output_tokens is not None:
                rate.correct(used.input_tokens + used.output_tokens - expected)
        return used

    async def _call(self, request: Request) -> Reply:
        if self._budget.is_exhausted and not self._is_free:
            self.halt.set(self._budget.describe_exhaustion())
        self.halt.check()
        try:
            reply = await self._ready.attempt(request)
        except (TimedOut, Lost):
            self._set_aside_for(request)
            raise
        except CallError as error:
            if error.billed:
                self._charge(error.billed.cost_usd, request)
            raise
        self._charge(reply.cost_usd, request)
        return reply

    def _charge(self, cost_usd: float | None, request: Request) -> None:
        self._budget.charge(cost_usd)
        if cost_usd:
            self._is_free = False  # whatever its entry says
        elif cost_usd is None and self._budget.limit_usd is not None:
            self._notice(_ESTIMATED if self._set_aside_for(request) else _UNPRICED)

    def _set_aside_for(self, request: Request) -> bool:
        """Counts the likely cost of a request against the budget, if that can be known."""
        price = self._ready.price
        if not (price and (forecast := self.judge.forecast(request))):
            return False
        self._budget.set_aside(price.of(forecast.input_tokens, forecast.output_tokens) or 0)
        return True

    def _halt_if_hopeless(self, error: CallError) -> None:
        wait_s = error.retry_after_s or 0
        if error.fault is Fault.DENIED:
            remedy = "Then run again: the replies so far are kept."
        elif wait_s > LONGEST_RETRY_AFTER_S and is_retried(error):
            remedy = f"It asks for a wait of {wait_s / 60:.0f} minutes. Run again after that."
        else:
            return
        if not self._may_halt:
            raise CallError(Fault.REJECTED, str(error)) from error
        self.halt.set(f"{self._name} stopped: {self._scrubber.message(error)} {remedy}")
        raise Halted from error

    def failed(self, error: Exception) -> Failure:
        message = self._scrubber.message(error)
        self._notice(f"a call failed: {message}")
        is_too_long = isinstance(error, CallError) and error.fault is Fault.TOO_LONG
        if isinstance(error, CallError) and not is_too_long:
            self.record.failed(message, error.item_at_fault)
        else:
            self.record.failed(message, "yes")
        return Failure(Status.TOO_LONG if is_too_long else Status.ERROR, message)

    def _halt_if_given_up(self, message: str) -> None:
        if self._may_halt and self.record.failures_in_a_row >= self._options.give_up_after:
            self.halt.set(
                f"{self._name} stopped after {self.record.failures_in_a_row} failed calls in a "
                f"row: {message} Run again once that is mended, or raise give_up_after if only "
                "these items fail."
            )


def is_retried(error: BaseException) -> bool:
    return isinstance(error, CallError) and error.fault in (Fault.TRANSIENT, Fault.THROTTLED)


class _Patience:
    """How many attempts one call gets."""

    def __init__(self, attempts: int, concurrency: ConcurrencyLimit) -> None:
        self._attempts, self._concurrency = attempts, concurrency
        self._successes = concurrency.successes

    def is_used_up(self, state: RetryCallState) -> bool:
        before, self._successes = self._successes, self._concurrency.successes
        if _error_of(state).fault is not Fault.THROTTLED:
            return state.attempt_number >= self._attempts
        # A 429 costs nothing, and a limit by the minute can take that long to lift. While other
        # calls get through, this one has only been unlucky.
        return state.attempt_number >= self._attempts * (8 if self._successes > before else 2)


def wait_after(error: CallError, attempt: int) -> float:
    backoff = min(_LONGEST_WAIT_S, FIRST_WAIT_S * 2.0 ** min(attempt - 1, 20))
    asked = error.retry_after_s
    if asked is None:
        return backoff * random.uniform(0.75, 1.25)
    return asked + random.uniform(0, min(backoff, _MOST_JITTER_S))


def _error_of(state: RetryCallState) -> CallError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, CallError)  # tenacity only asks about errors that are retried
    return error
