"""What every command shares: common options, exit codes, and errors without a traceback."""

from __future__ import annotations

import gc
import json
import math
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

import click

from judgelab.model.errors import InputError, Stopped
from judgelab.model.without_text import public_document

if TYPE_CHECKING:
    from judgelab import Observer, Outcome, Run, Study

T = TypeVar("T")

BAD_INPUT = 2
STOPPED_EARLY = 4
INTERRUPTED = 130

_ARGUMENTS = "judgelab.arguments"

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

criterion_option = click.option(
    "--criterion",
    "criteria",
    metavar="NAME",
    multiple=True,
    help="Only this criterion. May be repeated.",
)
study_argument = click.argument("study", type=FILE)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
detail_option = click.option(
    "--detail", is_flag=True, help="Print every figure, for each group of items too."
)
no_text_option = click.option(
    "--no-text",
    "text",
    flag_value=False,
    default=True,
    help="For publishing: keep ids, names and figures, and no other text.",
)
judge_option = click.option(
    "--judge", "judges", metavar="NAME", multiple=True, help="Only this judge. May be repeated."
)
out_option = click.option(
    "--out", type=FOLDER, help="Where the result files go.  [default: a new folder in runs/]"
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Call nothing. Show the likely cost, and one prompt."
)
test_option = click.option(
    "--test",
    is_flag=True,
    help="Use the items that `split` held back. Each look at them is counted.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Have this Dask scheduler's workers make the calls."
)
no_wait_option = click.option(
    "--no-wait",
    "wait",
    flag_value=False,
    default=True,
    help="With `batch: true`: send the batches and leave. Run again to collect.",
)
store_option = click.option(
    "--store",
    type=FILE,
    default="runs/store.duckdb",
    show_default=True,
    help="The DuckDB file that caches replies and keeps runs.",
)


class Number(click.FloatRange):
    """Unlike `float`, refuses nan and inf."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail("give an ordinary number.", param, ctx)
        return number

    def _describe_range(self) -> str:
        return "" if self.min is None else super()._describe_range()


POSITIVE = Number(min=0, min_open=True)


class Commands(click.Group):
    """Lists the commands by stage, and keeps exit code 1 for a failed gate.

    Python and click would give that code to any mishap.
    """

    def __init__(self, stages: Mapping[str, list[click.Command]], **options: Any) -> None:
        super().__init__(commands=[each for some in stages.values() for each in some], **options)
        self._stages = stages

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        longest = max(map(len, self.commands))
        for stage, commands in self._stages.items():
            with formatter.section(stage):
                formatter.write_dl(
                    (f"{each.name:{longest}}", each.get_short_help_str(limit=100))
                    for each in commands
                )

    def main(self, *arguments: Any, **options: Any) -> Any:
        try:
            with _mishaps():
                return super().main(*arguments, **options)
        finally:
            _drop_what_cannot_be_printed()

    # click's `main` gives its own codes to what these two raise.
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS] = tuple(args)
        with _mishaps():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _mishaps():
            return super().invoke(ctx)


def arguments_as_typed() -> tuple[str, ...]:
    return tuple(click.get_current_context().meta[_ARGUMENTS])


@contextmanager
def _mishaps() -> Iterator[None]:
    try:
        yield
    except (SystemExit, click.exceptions.Exit):
        raise
    except click.ClickException as error:
        if isinstance(error, click.UsageError):
            raise
        _leave(error.format_message(), BAD_INPUT)
    except (KeyboardInterrupt, click.Abort):
        _leave("Interrupted.", INTERRUPTED)
    except InputError as error:
        _leave(str(error), BAD_INPUT)
    except BrokenPipeError:  # as under `| head`, whose user needs no message
        sys.exit(BAD_INPUT)
    except OSError as error:
        place = error.filename or "A file, or standard output"
        _leave(f"{place}: {error.strerror or error}. Check the path and the disk.", BAD_INPUT)
    except BaseException as error:  # also a panic in a library
        if os.environ.get("JUDGELAB_DEBUG"):
            traceback.print_exc()
        _leave(
            f"Unexpected {type(error).__name__}: {error}\nThis says nothing about the judges. "
            "Set JUDGELAB_DEBUG=1 to see where it happened.",
            BAD_INPUT,
        )


def _leave(message: str, code: int) -> NoReturn:
    with suppress(OSError, ValueError):
        tell(message)
    sys.exit(code)


def tell(message: str) -> None:
    """On standard error."""
    from judgelab.terminal import wrapped_on_a_terminal

    click.echo(wrapped_on_a_terminal(message, stderr=True), err=True)


def _drop_what_cannot_be_printed() -> None:
    """Or Python would try again as it ends, and change the exit code."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(ValueError):  # it is closed
            try:
                stream.flush()
            except OSError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def working() -> Iterator[Observer]:
    """Shows progress, and keeps standard output for the result, whatever a plugin prints."""
    from judgelab.cli.progress import TerminalObserver

    observer = TerminalObserver()
    try:
        with redirect_stdout(sys.stderr), observer:
            yield observer
    except InputError as error:
        for problem in error.problems:
            observer.notice(problem)
        sys.exit(BAD_INPUT)
    except Stopped as stopped:
        observer.notice("\n".join(stopped.args))
        sys.exit(STOPPED_EARLY)
    except SystemExit as error:  # its code must not pass for a gate's outcome
        observer.notice(f"A judge or plugin ended the program, with sys.exit({error.code!r}).")
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        observer.notice("Interrupted. Replies that had arrived are kept.")
        sys.exit(INTERRUPTED)


def ask(study: Path, store: Path, question: Callable[[Study], T]) -> T:
    """What the study answers, also if Ctrl-C ended its calls or it could not be kept."""
    _import_the_engine()
    from judgelab import Interrupted, Study, Unsaved

    with working() as observer:
        try:
            return question(Study.load(study, store=store, observer=observer))
        except (Interrupted, Unsaved) as error:
            return cast(T, error.outcome)


@cache
def _import_the_engine() -> None:
    """It lives on, so the garbage collector need not look at it, now or later."""
    gc.disable()
    try:
        import_module("judgelab.api.study")
    finally:
        gc.freeze()
        gc.enable()
    # Once it has freed a block this large, glibc reuses memory instead of asking for fresh pages.
    bytes(30_000_000)


def print_json(document: Mapping[str, Any]) -> None:
    click.echo(json.dumps(document, allow_nan=False))


def finish(outcome: Outcome, as_json: bool, show: Callable[..., None], **options: object) -> None:
    """Prints the result, as JSON or on its screen, and exits if it is partial or not kept."""
    document = outcome.document
    if as_json:
        with_text = click.get_current_context().params.get("text", True)  # `no_text_option`
        print_json(document if with_text else public_document(document))
    else:
        show(document, **options)
    if outcome.unsaved:
        _leave("\n".join([*document["stopped"], *outcome.unsaved]), BAD_INPUT)
    if outcome.partial:
        for reason in document["stopped"]:
            tell(reason)
        sys.exit(INTERRUPTED if document["interrupted"] else STOPPED_EARLY)


def finish_run(run: Run, detail: bool, as_json: bool) -> None:
    from judgelab.cli.screens import show_stored

    finish(run, as_json, show_stored, detail=detail, folder=run.folder)


def finish_dry_run(preview: Outcome, as_json: bool) -> None:
    from judgelab.cli.screens import show_preview
    from judgelab.terminal import screen

    finish(preview, as_json, partial(show_preview, screen()))
