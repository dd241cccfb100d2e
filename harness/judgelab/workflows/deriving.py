"""The judgments of judges that are made from other judges', such as maps and panels."""

from collections.abc import Mapping

import polars as pl

from judgelab.ingest.findings import Findings
from judgelab.ingest.judgments import checked_judgments
from judgelab.ingest.rows import FILE, constant
from judgelab.model.names import ROW
from judgelab.model.rubric import Rubric
from judgelab.sdk import DerivedJudge


def with_derived(
    judgments: pl.DataFrame, judges: Mapping[str, DerivedJudge], rubric: Rubric
) -> pl.DataFrame:
    """In the study's order, so that one may build on an earlier one."""
    for name, judge in judges.items():
        rows = judge.derive(judgments.filter(pl.col("judge").is_in(list(judge.sources))))
        if not rows.is_empty():
            judgments = pl.concat([judgments, _checked(rows, name, rubric)])
    return judgments


def _checked(rows: pl.DataFrame, name: str, rubric: Rubric) -> pl.DataFrame:
    """As a recorded file is, since the judge may be anyone's."""
    findings = Findings()
    text = rows.cast(pl.String).with_columns(constant(name).alias(FILE), judge=pl.lit(name))
    checked = checked_judgments(text.with_row_index(ROW, offset=1), None, rubric, findings)
    findings.raise_any()
    return checked
