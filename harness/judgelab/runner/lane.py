"""The limits that the judges of one endpoint share."""

from collections.abc import Iterable, Sequence

from judgelab.runner.gate import Gate
from judgelab.runner.pacer import Pacer
from judgelab.sdk import CallOptions


class Lane:
    """Where the endpoint's judges state different limits, the strictest holds for all."""

    def __init__(self, concurrency: int, entries: Sequence[CallOptions]) -> None:
        self.gate = Gate(concurrency)
        requests = _strictest(entry.requests_per_minute for entry in entries)
        tokens = _strictest(entry.tokens_per_minute for entry in entries)
        self.pacer = Pacer(requests, tokens) if requests or tokens else None


def _strictest(limits: Iterable[float | None]) -> float | None:
    return min((limit for limit in limits if limit is not None), default=None)
