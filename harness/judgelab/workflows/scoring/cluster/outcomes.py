"""An attempt's outcome on its way back from a worker: plain data, with no key in it."""

import json
from dataclasses import dataclass, replace

from judgelab.model.calls import CallError, Fault, Reply
from judgelab.runner.attempt import TimedOut
from judgelab.runner.scrubbing import Relayed, Scrubber


@dataclass(frozen=True)
class Mishap:
    message: str
    fault: Fault | None = None
    """None for an exception that is no CallError."""
    retry_after_s: float | None = None
    timed_out: bool = False

    @classmethod
    def of(cls, error: Exception, scrubber: Scrubber) -> "Mishap":
        message = scrubber.message(error)
        if not isinstance(error, CallError):
            return cls(message)
        return cls(message, error.fault, error.retry_after_s, isinstance(error, TimedOut))

    def as_error(self) -> Exception:
        if self.fault is None:
            return Relayed(self.message)
        kind = TimedOut if self.timed_out else CallError
        return kind(self.fault, self.message, self.retry_after_s)


Outcome = Reply | Mishap


def portable(reply: Reply) -> Reply:
    """Its details as the store would keep them, free of classes that only the worker has."""
    if reply.details is None:
        return reply
    return replace(reply, details=json.loads(json.dumps(dict(reply.details))))
