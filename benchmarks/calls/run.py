"""Measures the speed and memory of live judges, side by side with their baselines. Linux only.

    python benchmarks/calls/run.py [--inspect-python PATH] [--rounds N] [PART ...]

Clients are pinned to one core and the server to another. Rates are medians over the rounds, and
go by the client's CPU time, which other work on the machine disturbs far less than the clock.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from workload import write_bodies, write_study

HERE = Path(__file__).parent
CORES = sorted(os.sched_getaffinity(0))
EVERY_CORE = ",".join(map(str, CORES))
IN_FLIGHT = 64


def start(core, *command, **settings):
    pinned = ["taskset", "--cpu-list", str(core), *map(str, command)]
    return subprocess.Popen(
        pinned, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **settings
    )


@contextmanager
def serving(delay_s):
    with start(CORES[0], sys.executable, HERE / "server.py", delay_s) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def race(*commands, core=CORES[-1]):
    """Runs clients at once, by default on one core, and returns the figures of each."""
    clients = [start(core, *command) for command in commands]
    for client in clients:
        client.stdout.readline()
    for client in clients:
        print(file=client.stdin, flush=True)
    outputs = [client.communicate()[0] for client in clients]
    if any(client.returncode for client in clients):
        raise SystemExit("A client failed.")
    return [json.loads(output) for output in outputs]


def rate(figures, clock="cpu_s"):
    return figures["calls"] / figures[clock]


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report(what, values, unit):
    print(f"{what:58} {median(values):9,.1f} {unit}  ({min(values):,.1f} to {max(values):,.1f})")


@dataclass
class Bench:
    folder: Path
    url: str
    rounds: int
    inspect_python: str | None

    def judgelab(self, kind, calls, url=None, in_flight=IN_FLIGHT):
        url = url or (self.url if kind in ("endpoint", "litellm") else None)
        study = write_study(self.folder, kind, url, calls, in_flight)
        return sys.executable, HERE / "client_judgelab.py", study

    def baseline(self, name, calls, python=sys.executable):
        bodies = write_bodies(write_study(self.folder, "endpoint", self.url, calls, IN_FLIGHT))
        return python, HERE / f"client_{name}.py", self.url, bodies, IN_FLIGHT

    def rerun_rate(self, study, calls):
        command = (sys.executable, "-m", "judgelab", "run", study, "--json")
        before = children_cpu_s()
        process = start(CORES[-1], *command, cwd=study.parent, stderr=subprocess.DEVNULL)
        output = process.communicate()[0]
        seconds = children_cpu_s() - before
        if json.loads(output)["calls"]["cached"] != calls:
            raise SystemExit("The rerun was not answered from the cache.")
        return calls / seconds


def throughput(bench):
    """The clients take turns within each round, so that drift reaches all alike."""
    clients = {
        "endpoint": bench.judgelab("endpoint", 20_000),
        "bare litellm": bench.baseline("litellm", 2_000),
    }
    if bench.inspect_python:
        clients["Inspect AI"] = bench.baseline("inspect", 1_000, bench.inspect_python)
    study = write_study(bench.folder, "litellm", bench.url, 10_000, IN_FLIGHT)
    first_run = [sys.executable, "-m", "judgelab", "run", study]
    subprocess.run(first_run, cwd=study.parent, check=True, capture_output=True)
    rounds = [
        {name: rate(*race(command)) for name, command in clients.items()}
        | {"cached rerun": bench.rerun_rate(study, 10_000)}
        for _ in range(bench.rounds)
    ]
    for name in rounds[0]:
        report(name, [each[name] for each in rounds], "calls/s")
    pairs = [("endpoint", name) for name in list(clients)[1:]] + [("cached rerun", "bare litellm")]
    for ours, theirs in pairs:
        report(f"{ours} / {theirs}", [each[ours] / each[theirs] for each in rounds], "times")


def overhead(bench):
    commands = bench.judgelab("litellm", 3_000), bench.baseline("litellm", 3_000)
    rounds = [race(*commands) for _ in range(bench.rounds)]
    shares = [100 * rate(ours) / rate(bare) for ours, bare in rounds]
    report("litellm judge / bare litellm, at once on one core", shares, "%")


def latency(bench):
    """The network is the limit here, so it goes by the clock, and on every core."""
    with serving(0.2) as url:
        command = bench.judgelab("endpoint", 25_600, url, in_flight=256)
        rounds = [race(command, core=EVERY_CORE)[0] for _ in range(bench.rounds)]
    for what, clock in (("while calling", "calling_s"), ("with planning and reading", "wall_s")):
        shares = [100 * rate(each, clock) / 1280 for each in rounds]
        report(f"256 in flight at 200 ms, {what}", shares, "% of 1,280 a second")


def memory(bench):
    for calls in (10_000, 100_000):
        [figures] = race(bench.judgelab("endpoint", calls))
        steps = ", ".join(f"{step} {size:.0f}" for step, size in figures["megabytes"].items())
        print(f"resident MB, {calls:,} calls: {steps}")


def in_process(bench):
    for kind in ("function", "mock"):
        command = bench.judgelab(kind, 100_000)
        costs = [1e6 / rate(*race(command)) for _ in range(bench.rounds)]
        report(f"{kind} judge, planned, called, stored and parsed", costs, "us a call")


def main():
    parts = {part.__name__: part for part in (throughput, overhead, latency, memory, in_process)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    parser.add_argument("--inspect-python", help="a Python that has inspect-ai and openai")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder, serving(0) as url:
        bench = Bench(Path(folder), url, arguments.rounds, arguments.inspect_python)
        for name in arguments.parts or parts:
            parts[name](bench)


if __name__ == "__main__":
    main()
