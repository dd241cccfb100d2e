"""Turning Ctrl-C into an orderly stop."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from judgelab.workflows.scoring.event_loop import loop_is_lent

_SIGNALS = (signal.SIGINT, signal.SIGTERM)  # a CI job or a container is ended with the second


@contextmanager
def on_interrupt(handle: Callable[[], None]) -> Iterator[None]:
    """Calls `handle` in the running loop, where an exception could strike in mid-save."""
    if threading.current_thread() is not threading.main_thread() or loop_is_lent():
        yield
        return
    loop = asyncio.get_running_loop()
    previous = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(handle))
        for number in _SIGNALS
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
