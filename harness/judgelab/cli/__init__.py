"""The command line. A command imports what it needs when it runs, so `--help` is instant."""

import gc
import os

import click

from judgelab import __version__
from judgelab.cli.improving import improve
from judgelab.cli.labelling import agreement, export, guideline, label, plan, sample, sheets, split
from judgelab.cli.measuring import compare, gate, probe, recalibrate, report, run, runs
from judgelab.cli.shell import Commands
from judgelab.cli.shipping import estimate, freeze, monitor, recheck, score
from judgelab.cli.starting import check, demo, init, plugins
from judgelab.cli.viewing import view


@click.group(
    cls=Commands,
    stages={
        "Start": [demo, init, check],
        "Get human labels": [plan, sample, guideline, label, sheets, agreement, export],
        "Measure judges": [run, compare, probe, runs, report],
        "Improve a judge": [view, split, improve, recalibrate],
        "Put a judge to work": [freeze, score, estimate],
        "Keep watch": [gate, monitor, recheck],
        "Extend": [plugins],
    },
    epilog="For a command's options and an example: judgelab COMMAND --help",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="judgelab")
def main() -> None:
    """Find out how far an LLM judge can be trusted, by comparing it with human labels.

    \b
    Begin with the demo, which needs no key. Then bring your own ratings:
      judgelab demo
      judgelab init --from ratings.xlsx my-study
      judgelab run my-study/study.yaml
    """
    # The matrices are small, and handing them to threads costs more than multiplying them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and result rows make many objects that all live on, so collect less often.
    gc.set_threshold(50_000, 100)
