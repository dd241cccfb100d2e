"""Making room for the sockets of the calls in flight."""

import sys
from contextlib import suppress

_SPARE = 256


def allow_open_files(sockets: int) -> None:
    """macOS allows 256 by default. With all of them taken, the store could not save a reply."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = sockets + _SPARE if hard == resource.RLIM_INFINITY else min(sockets + _SPARE, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
