"""A finished run, as reports and the terminal receive it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # the SDK offers this module, and must import nothing heavy
    import polars as pl

RESULT_FORMAT = 1

Row = dict[str, Any]
"""One row of a result table."""


@dataclass(frozen=True, kw_only=True)
class Result:
    document: Mapping[str, Any]
    """What `result.json` holds: tidy tables as lists of rows, and the manifest."""
    judgments: pl.DataFrame
    """Every judgment, with the columns of a recorded file."""
    items: pl.DataFrame
    """`item_id` and every field, as text."""
    labels: pl.DataFrame
    """Every label, with the columns of a labels file."""
    consensus: pl.DataFrame
    """For each labelled item and criterion: the `value`, and the `score` unless levels tie."""

    def tables(self) -> dict[str, pl.DataFrame]:
        """The document's tables, and the judgments, labels and consensus."""
        from judgelab.model.result_tables import table_names, typed_table

        stated = {name: typed_table(self.document, name) for name in table_names(self.document)}
        return stated | {name: getattr(self, name) for name in ("judgments", "labels", "consensus")}

    def without_text(self) -> Result:
        """Without the items' fields, and all that may quote them: notes, reasoning, examples."""
        manifest = self.document["manifest"]
        criteria = {
            name: {**criterion, "examples": []}
            for name, criterion in manifest["rubric"]["criteria"].items()
        }
        manifest = {**manifest, "rubric": {**manifest["rubric"], "criteria": criteria}}
        kept = {"item_id", *manifest["study"]["strata"]}
        return replace(
            self,
            document={**self.document, "manifest": manifest, "text_left_out": True},
            judgments=_emptied(self.judgments, "reasoning"),
            items=self.items.select(name for name in self.items.columns if name in kept),
            labels=_emptied(self.labels, "note"),
        )


def _emptied(frame: pl.DataFrame, column: str) -> pl.DataFrame:
    return frame.with_columns(frame[column].clear(frame.height))
