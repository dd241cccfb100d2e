"""A gate in the terminal: its outcome, what is behind it, and what would decide an open one."""

import shlex
from collections.abc import Callable, Iterator, Sequence

from judgelab import terminal
from judgelab.jobs.gate import GateResult
from judgelab.jobs.gate.checks import TOO_FEW, CheckRow
from judgelab.measuring.glossary import brackets, meanings
from judgelab.measuring.settling import settling_lines
from judgelab.model.figures import counted, counting, interval, number, where
from judgelab.model.sentences import listed
from judgelab.study.design import BLANK
from judgelab.terminal import styled

_MOST_RUNS_NAMED = 5
_MOST_FINDINGS = 6
_CONCLUSIONS = {
    "pass": "{judge} meets every limit that was checked.",
    "fail": "{judge} is shown to miss a limit.",
    "inconclusive": "there is not enough evidence to pass or fail {judge}.",
}
_RULE = "A check passes or fails only when that whole range is on one side of its limit."


def show_gate(result: GateResult, *, arguments: Sequence[str]) -> None:
    """`arguments` are the command's own, so that it can be offered again with more."""
    console, outcome, checks = terminal.screen(), result["outcome"], result["checks"]
    answer = terminal.coloured(outcome) + styled(
        f": {_CONCLUSIONS[outcome].format(judge=result['judge'])}", "bold"
    )
    if outcome == "fail":
        lines = _findings("Missed", result, _miss)
    else:
        lines = _findings("Open", result, _what_would_decide) + _way_out(checks, arguments)
        several = len({row["criterion"] for row in checks}) > 1
        steps = settling_lines(result["settling"], result, name_criteria=several)
        lines += terminal.under_one_label("Next", list(steps))
    terminal.show_answer(console, result, answer, lines)
    if history := list(_history(result)):
        terminal.say("", *history)
    for criterion in dict.fromkeys(row["criterion"] for row in checks):
        rows = where(checks, criterion=criterion)
        headings = ["check", f">{counting(rows[0])}s", "figure", ">limit", "outcome", "note"]
        title = f"{criterion}, by {rows[0]['metric']}"
        terminal.show_section(console, title, terminal.table(headings, map(_cells, rows)))
    terms = meanings(row["metric"] for row in checks)
    terms.append(("share scored", "Of the labelled items, those that the judge gave a score."))
    if any(row["more_labels"] and not row["note"] for row in checks):
        terms.append(("+ labels", "About how many more would decide, if the figure stays put."))
    if any(map(_is_lead, checks)):
        terms.append(("lead", "How much better it agrees with the raters. Below 0, it is behind."))
    terminal.show_key(console, terms, brackets(checks), _RULE, terminal.calls_line(result))


def _findings(
    label: str, result: GateResult, in_words: Callable[[CheckRow], str]
) -> list[tuple[str, str]]:
    """Of the checks that gave the gate its outcome. Criteria that say the same share a line."""
    rows = where(result["checks"], outcome=result["outcome"]) * (result["outcome"] != "pass")
    criteria: dict[tuple[str, str], dict[str, None]] = {}
    for row in rows:
        criteria.setdefault((row["stratum"], in_words(row)), {})[row["criterion"]] = None
    lines = [
        f"On {listed(list(names))}{f', in {stratum}' * bool(stratum)}, {said}"
        for (stratum, said), names in criteria.items()
    ]
    if (more := len(lines) - _MOST_FINDINGS) > 1:
        lines[_MOST_FINDINGS:] = [f"And {more:,} more, in the tables below."]
    return terminal.under_one_label(label, lines)


def _miss(row: CheckRow) -> str:
    return f"{_subject(row)} is {_written(row, row['value'])}, and the limit is {row['limit']:g}."


def _what_would_decide(row: CheckRow) -> str:
    more = row["more_labels"]
    if more and row["note"]:
        return f"there are too few labels to tell. Label at least {_more(more, row)}."
    if row["note"] == TOO_FEW or (row["check"] == "coverage" and not row["note"]):
        return (
            f"too few of the labelled {counting(row)}s have a score. Have the judge score the rest."
        )
    if row["note"]:
        return f"nothing can be decided, as {row['note']}."
    low, high = (_written(row, each) for each in (row["low"], row["high"]))
    doubt = f"{_subject(row)} may be {low} to {high}, and the limit is {row['limit']:g}."
    if more:
        return f"{doubt} To decide, label about {_more(more, row)}."
    return (
        f"{doubt} It sits on the threshold, where no practical number of labels would decide. "
        "Improve the judge, or move the limit."
    )


def _more(needed: int, row: CheckRow) -> str:
    items, left = (
        counted(needed, f"more {counting(row)}") + " there" * bool(row["stratum"]),
        row["unlabelled"],
    )
    if needed <= left:
        return items
    return f"{items} (the study has {f'only {left:,}' if left else 'none'} left to label)"


def _way_out(checks: list[CheckRow], arguments: Sequence[str]) -> list[tuple[str, str]]:
    """Never for a stratum that is merely doubtful: that is what the gate is there to catch."""
    stuck = dict.fromkeys(
        row["stratum"]
        for row in where(checks, outcome="inconclusive")
        if row["stratum"] and (_is_too_small(row) or row["stratum"].endswith(f"={BLANK}"))
    )
    if not stuck or {row["stratum"] for row in checks} <= {"", *stuck}:
        return []
    end = arguments.index("--") if "--" in arguments else len(arguments)
    flags = [word for name in stuck for word in ("--skip-stratum", name)]
    command = shlex.join(["judgelab", *arguments[:end], *flags, *arguments[end:]])
    return terminal.under_one_label("Or", [f"leave {listed(list(stuck))} unchecked:", command])


def _is_too_small(row: CheckRow) -> bool:
    """Even with a label on every item."""
    return bool(row["note"]) and (row["more_labels"] or 0) > row["unlabelled"]


def _is_lead(row: CheckRow) -> bool:
    return row["check"] not in ("threshold", "coverage")


def _subject(row: CheckRow) -> str:
    named = {"threshold": "its figure against the raters", "coverage": "the share that it scored"}
    return named.get(row["check"], f"its {row['check']}")


def _written(row: CheckRow, figure: float | None) -> str:
    return number(figure, digits=_digits(row))


def _digits(row: CheckRow) -> int:
    """Enough that no figure looks to be on its limit when it is not."""
    figures = [each for each in (row["value"], row["low"], row["high"]) if each is not None]
    apart = [each for each in figures if round(each - row["limit"], 9)]
    return next((d for d in (2, 3) if all(round(f, d) != row["limit"] for f in apart)), 4)


def _cells(row: CheckRow) -> terminal.Cells:
    named = {"threshold": row["stratum"] or f"all {counting(row)}s", "coverage": "share scored"}
    return [
        named.get(row["check"], row["check"]),
        f"{row['n']:,}",
        interval(row, signed=_is_lead(row), digits=_digits(row)),
        f"{row['limit']:g}",
        terminal.coloured(row["outcome"]),
        row["note"] or (f"+{more:,} labels" if (more := row["more_labels"]) else ""),
    ]


def _history(result: GateResult) -> Iterator[str]:
    """Criteria that have the same history share its lines."""
    criteria: dict[tuple[str, ...], list[str]] = {}
    for row in result["baselines"]:
        runs: dict[str, list[str]] = {}
        for each in where(result["passed_over"], criterion=row["criterion"]):
            runs.setdefault(each["reason"], []).append(each["run_id"])
        lines = (
            f"run {row['run_id']} ({row['reason']}).",
            *(f"  Passed over {_some(ids)} ({reason})." for reason, ids in runs.items()),
        )
        criteria.setdefault(lines, []).append(row["criterion"])
    for (baseline, *passed_over), names in criteria.items():
        yield f"Baseline for {', '.join(names)}: {baseline}"
        yield from passed_over


def _some(ids: list[str]) -> str:
    more = len(ids) - _MOST_RUNS_NAMED
    return ", ".join(ids[:_MOST_RUNS_NAMED]) + (f" and {more:,} more" if more > 0 else "")
