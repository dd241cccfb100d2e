"""Drift, period by period, and a re-check of a live judge."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from judgelab.cli.views import text
from judgelab.cli.views.frame import calls_line, closing_line, show_warnings
from judgelab.cli.views.text import styled
from judgelab.model.figures import Document, interval, percent, where, whole
from judgelab.model.sentences import alarm_rule, drift_in_words

_CHANGED = (
    "It has changed. Pin the model's version if you can. The cache still holds the old replies, "
    "so calibrate it again with a new --store."
)


def show_drift(document: Document, *, detail: bool, folder: Path | None) -> None:
    console, name = text.screen(), document["manifest"]["study"]["name"]
    console.print(styled(f"{name}: {drift_in_words(document)}", "bold"))
    show_warnings(console, document)
    for watch in document["watches"]:
        wanted = {key: watch[key] for key in ("judge", "criterion")}
        console.print()
        console.print(styled(f"{watch['judge']} on {watch['criterion']}", "bold"))
        _show_periods(console, where(document["drift"], **wanted), [watch["metric"], "bias"])
        if watch["floor"] is not None:
            console.print(styled(alarm_rule(watch, document)))
        alarms = where(document["alarms"], **wanted)
        console.print(
            text.labelled((r["period"], r["advice"]) for r in (alarms if detail else alarms[-1:]))
        )
    console.print()
    if all(watch["floor"] is None for watch in document["watches"]):
        console.print(styled(alarm_rule(document["watches"][0], document)))
    console.print(closing_line(document, folder, detail))


def _show_periods(console: Console, rows: list[Document], metrics: list[str]) -> None:
    found = {(row["period"], row["metric"]): row for row in rows}
    metrics = [each for each in metrics if (rows[0]["period"], each) in found]
    cells = (
        [
            row["period"],
            whole(row["n"]),
            *(interval(found[row["period"], each], signed=each == "bias") for each in metrics),
            _state(where(rows, period=row["period"])),
        ]
        for row in where(rows, metric=metrics[0])
    )
    console.print(text.table(["period", ">n", *metrics, ""], cells))


def _state(rows: list[Document]) -> str | Text:
    if ringing := [row["metric"] for row in rows if row["alarm"]]:
        return styled(f"ALARM: {', '.join(ringing)}", "bold red")
    if rows[0]["in_baseline"]:
        return "baseline"
    return "" if any(row["tested"] for row in rows) else "too few"


def show_recheck(document: Document) -> None:
    console = text.screen()
    show_warnings(console, document)
    cells = (
        [
            row["criterion"],
            whole(row["n"]),
            percent(row["changed"]),
            percent(row["changed_by_a_repeat"]),
            interval(row, "shift", signed=True),
            whole(row["lost"] or None),
            styled("ALARM", "bold red") if row["alarm"] else "too few" * (not row["tested"]),
        ]
        for row in document["recheck"]
    )
    headings = ["criterion", ">n", ">changed", ">by a repeat", "mean shift", ">now failing", ""]
    console.print(text.table(headings, cells))
    if (models := document["models"])["then"] != models["now"]:
        then, now = (", ".join(models[when]) or "unnamed" for when in ("then", "now"))
        console.print(styled(f"The provider's model was {then}, and is now {now}."))
    quiet = "No change is shown." if document["tested"] else "Too few items have scores to tell."
    verdict = _CHANGED if document["alarm"] else quiet
    console.print(styled(f"{document['judge']}: {verdict}", "bold"))
    console.print(styled(calls_line(document), "dim"))
