"""Showing what a run would call and cost."""

import re
from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COUNTS = {
    "calls": "calls to make",
    "cached": "cached",
    "input_tokens": "tokens in",
    "output_tokens": "tokens out",
}


def show_preview(console: Console, preview: Mapping[str, Any]) -> None:
    judges = preview["judges"]
    if not judges:
        console.print("Dry run: this study has no live judge, so a run makes no call.")
        return
    if example := _example(judges):
        console.print(_plain(f"A prompt of {example['judge']}:", "bold"))
        console.print(_plain(f"\n{example['prompt']}\n"))
    console.print(_table(judges, preview["total"]))
    console.print()
    for note in _notes(preview):
        console.print(Text(note))


def _example(judges: list[Mapping[str, Any]]) -> Mapping[str, Any] | None:
    with_prompt = [row for row in judges if row["prompt"] is not None]
    return max(with_prompt, key=lambda row: row["calls"] > 0, default=None)


def _table(judges: list[Mapping[str, Any]], total: Mapping[str, Any]) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("judge", overflow="fold", max_width=30)
    for heading in (*_COUNTS.values(), "likely cost"):
        table.add_column(heading, justify="right", no_wrap=True)
    for row in judges:
        table.add_row(_plain(row["judge"]), *_figures(row))
    if len(judges) > 1:
        table.add_row("total", *_figures(total), style="bold")
    return table


def _figures(row: Mapping[str, Any]) -> list[str]:
    counts = ["-" if row[name] is None else f"{row[name]:,}" for name in _COUNTS]
    return [*counts, _dollars(row["cost_usd"])]


def _dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "< $0.0001"
    return f"${amount:.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


def _notes(preview: Mapping[str, Any]) -> list[str]:
    notes = ["Dry run: nothing was called."]
    costs = [row["cost_usd"] for row in preview["judges"]]
    if any(row["input_tokens"] for row in preview["judges"]):
        notes.append("Tokens are estimates. Hidden reasoning and re-asks come on top.")
    if None in costs:
        notes.append("State an unknown price as price: {input: ..., output: ...}, in $ a million.")
    budget = preview["budget_usd"]
    if budget is not None and sum(cost or 0 for cost in costs) > budget:
        notes.append(f"The run is likely to stop early, at its budget of {_dollars(budget)}.")
    return notes


def _plain(text: str, style: str = "") -> Text:
    """Users' text, never read as markup, and with terminal escapes made visible."""
    return Text(_CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text), style)
