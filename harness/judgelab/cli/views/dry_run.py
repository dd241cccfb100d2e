"""Showing what a run would call and cost."""

from rich.console import Console

from judgelab.cli.views import text
from judgelab.cli.views.text import styled
from judgelab.model.figures import Document, dollars, whole

_COUNTS = {
    "calls": "calls to make",
    "cached": "cached",
    "input_tokens": "tokens in",
    "output_tokens": "tokens out",
}


def show_preview(console: Console, preview: Document) -> None:
    judges = preview["judges"]
    if not judges:
        console.print("Dry run: this study has no live judge, so a run makes no call.")
        return
    if example := _example(judges):
        console.print(styled(f"A prompt of {example['judge']}:", "bold"))
        console.print(styled(f"\n{example['prompt']}\n"))
    rows = [_figures(row["judge"], row) for row in judges]
    total = [_figures("total", preview["total"])] if len(judges) > 1 else []
    headings = ["judge", *(f">{each}" for each in (*_COUNTS.values(), "likely cost"))]
    console.print(text.table(headings, rows + total))
    console.print()
    for note in _notes(preview):
        console.print(styled(note))


def _example(judges: list[Document]) -> Document | None:
    with_prompt = [row for row in judges if row["prompt"] is not None]
    return max(with_prompt, key=lambda row: row["calls"] > 0, default=None)


def _figures(name: str, row: Document) -> list[str]:
    cost = "unknown" if row["cost_usd"] is None else dollars(row["cost_usd"])
    return [name, *(whole(row[key]) for key in _COUNTS), cost]


def _notes(preview: Document) -> list[str]:
    notes = ["Dry run: nothing was called."]
    costs = [row["cost_usd"] for row in preview["judges"]]
    if any(row["input_tokens"] for row in preview["judges"]):
        notes.append("Tokens are estimates. Hidden reasoning and re-asks come on top.")
    if None in costs:
        notes.append("State an unknown price as price: {input: ..., output: ...}, in $ a million.")
    budget = preview["budget_usd"]
    if budget is not None and sum(cost or 0 for cost in costs) > budget:
        notes.append(f"The run is likely to stop early, at its budget of {dollars(budget)}.")
    return notes
