"""What can be known about a judge before anything is paid for."""

from collections.abc import Iterator
from contextlib import contextmanager

from judgelab.model.calls import Price
from judgelab.model.errors import InputError
from judgelab.runner.scrubbing import Scrubber
from judgelab.workflows.live_judge import LiveJudge


@contextmanager
def starting(live: LiveJudge) -> Iterator[None]:
    """Whatever keeps a judge from starting becomes an InputError with no key in it."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        message = Scrubber.of(live.judge).message(error)
        raise InputError(f"cannot start: {message}") from error


def checked_price(live: LiveJudge) -> Price | None:
    """The price of a judge that has calls to make. Raises InputError if they cannot work."""
    with starting(live):
        live.judge.check()
        return live.options.price or live.judge.list_price()


def require_price(live: LiveJudge, price: Price | None, budget_usd: float | None) -> None:
    endpoint = live.judge.endpoint
    if budget_usd is not None and price is None and endpoint and not endpoint.local:
        raise InputError(
            "its price is unknown, so budget_usd cannot hold. Add price: {input: ..., output: ...} "
            "to its entry, in dollars for a million tokens (0 if it is free)."
        )
