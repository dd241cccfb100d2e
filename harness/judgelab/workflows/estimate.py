"""A run that also estimates the raters' mean over all of a study's items."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from judgelab.analysis.design import Design
from judgelab.analysis.population import FEWEST_LABELS, population_tables
from judgelab.model.errors import InputError, quoted, suggest
from judgelab.model.result import Result, Row
from judgelab.store.database import Store
from judgelab.workflows.judging import Judged
from judgelab.workflows.loading import OpenStudy
from judgelab.workflows.observer import Observer
from judgelab.workflows.run import Output, run_study

Pair = tuple[str, str]

_ASSUMPTION = (
    "The labelled items must be a probability sample: drawn at random, or by the study's `sample`. "
    "No judge can correct for labels that were picked by hand."
)


def estimate_study(
    opened: OpenStudy, between: Sequence[Pair], output: Output, store: Store, observer: Observer
) -> tuple[Result, Path]:
    if not opened.roster.entries:
        raise InputError("The study has no judge to estimate with. Add one under `judges`.")
    extend = partial(_estimates, _pairs(opened, between))
    return run_study(
        opened, output, store, observer, command="estimate", extend=extend, every_item=True
    )


def _pairs(opened: OpenStudy, asked: Sequence[Pair]) -> list[Pair]:
    """By default the two strata of each field that has just two."""
    strata = [scope.name for scope in Design(opened.setting.items, opened.setting.study).strata]
    for name in (name for pair in asked for name in pair if name not in strata):
        remedy = suggest(name, strata) if strata else "Name its field under `strata` in the study."
        raise InputError(f"{quoted(name)} is not a stratum, such as system=new. {remedy}")
    fields = (list(names) for _, names in groupby(strata, lambda name: name.partition("=")[0]))
    return list(asked) or [(names[1], names[0]) for names in fields if len(names) == 2]


def _estimates(pairs: Sequence[Pair], judged: Judged, folder: Path) -> Row:
    tables = population_tables(judged.evidence, pairs)
    notes = [*judged.heading["notes"], _ASSUMPTION, *dict.fromkeys(_warnings(tables["population"]))]
    return {**tables, "notes": notes}


def _warnings(rows: Sequence[Row]) -> Iterator[str]:
    if few := {row["stratum"] for row in rows if row["few_labels"]}:
        where = "The whole set has" if "" in few else f"{len(few):,} of the strata have"
        yield f"{where} under {FEWEST_LABELS} labels. Those intervals may cover less than they say."
    for row in rows:
        if row["method"] == "judge" and not row["stratum"] and row["n"] < row["items"]:
            yield (
                f"{row['judge']} has no score for some items, which its own mean leaves out. The "
                "corrected one allows for failures, and takes unjudged items for a random part."
            )
