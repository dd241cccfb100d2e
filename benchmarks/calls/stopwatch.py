"""What every client prints: that it is ready, and then what its timed work took."""

import json
import sys
import time
from contextlib import contextmanager


@contextmanager
def timed(calls):
    """Starts on a line of standard input, so that two clients can start together."""
    print("ready", flush=True)
    sys.stdin.readline()
    figures = {"calls": calls}
    wall, cpu = time.perf_counter(), time.process_time()
    yield figures
    figures |= {"wall_s": time.perf_counter() - wall, "cpu_s": time.process_time() - cpu}
    print(json.dumps(figures), flush=True)
