"""What `init --from` inferred, and what needs a look."""

from collections.abc import Iterator, Sequence

from judgelab.cli.views import text
from judgelab.workflows.drafting.draft import Draft

_MOST_RATERS_NAMED = 12


def show_draft(draft: Draft, notes: Sequence[str]) -> None:
    text.screen().print(text.labelled([*_lines(draft), *(("note", note) for note in notes)]))


def _lines(draft: Draft) -> Iterator[tuple[str, str]]:
    named_id = draft.items.columns.get("item_id")
    yield "read as", draft.format
    yield "items", f"{draft.item_count:,}" + (f", known by {named_id}" if named_id else "")
    yield "fields", ", ".join(draft.rubric.fields or ()) or "none for a judge to see"
    yield "strata", ", ".join(draft.strata) or "none"
    for each in draft.rubric.criteria.values():
        yield "criterion", f"{each.name}: {each.scale}, {each.describe_scale()}"
    yield "raters", _raters(draft)
    yield "judges", ", ".join(draft.judges) or "none in the file, so a simulated one stands in"
    for doubt in draft.doubts:
        yield "look at", doubt


def _raters(draft: Draft) -> str:
    if draft.labels is None:
        return "none: the file has no human labels, so add `labels` to the study before a run"
    if len(draft.raters) > _MOST_RATERS_NAMED:
        return f"{len(draft.raters):,}"
    return ", ".join(draft.raters) or "anonymous"
