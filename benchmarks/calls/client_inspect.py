"""Inspect AI on the same prompts, with no scorer and no display. It needs its own environment.

Usage: client_inspect.py URL BODIES_FILE IN_FLIGHT
"""

import json
import os
import socket
import sys
import tempfile
from pathlib import Path

from stopwatch import timed


def stay_on_this_machine():
    """Inspect may try to download a tokenizer."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *rest, **named):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            raise OSError(f"the benchmark does not contact {host}")
        return resolve(host, *rest, **named)

    socket.getaddrinfo = loopback_only
    os.environ["no_proxy"] = "*"


def main(url, bodies, in_flight):
    stay_on_this_machine()
    os.environ.update(LOCAL_BASE_URL=url, LOCAL_API_KEY="none")
    import inspect_ai
    from inspect_ai.dataset import Sample

    def evaluate(some):
        samples = [Sample(input=body["messages"][-1]["content"]) for body in some]
        with tempfile.TemporaryDirectory() as logs:
            [log] = inspect_ai.eval(
                inspect_ai.Task(dataset=samples),
                model="openai-api/local/gpt-4o-mini",
                max_connections=in_flight,
                display="none",
                log_dir=logs,
            )
        if log.status != "success":
            raise RuntimeError(log.error)

    evaluate(bodies[:1])
    with timed(len(bodies)):
        evaluate(bodies)


if __name__ == "__main__":
    main(sys.argv[1], json.loads(Path(sys.argv[2]).read_text()), int(sys.argv[3]))
