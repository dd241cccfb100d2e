"""The items that a sample is drawn from, and so stands for."""

import polars as pl

from judgelab.ingest.fields import find_field
from judgelab.model.errors import InputError, quoted, suggest
from judgelab.workflows.sampling.request import DrawRequest
from judgelab.workflows.setting import Setting


def eligible_items(setting: Setting, request: DrawRequest, earlier: pl.Series) -> pl.DataFrame:
    """`item_id`, and `stratum` with the study's strata crossed."""
    if request.method == "stratified" and not setting.study.strata:
        raise InputError("A stratified sample needs strata. Name some under `strata` in the study.")
    frame, is_earlier = setting.items.frame, pl.col("item_id").is_in(earlier.implode())
    for condition in request.within:
        frame = frame.filter(_meets(condition, setting))
    if request.unlabelled:
        frame = frame.filter(
            is_earlier | ~pl.col("item_id").is_in(setting.labels["item_id"].implode())
        )
    if frame.filter(is_earlier).height < earlier.len():
        raise InputError(
            "The earlier sample has items outside --within. Top it up from the same items."
        )
    strata = pl.struct(setting.study.strata).rank("dense") if setting.study.strata else pl.lit(0)
    return frame.select("item_id", stratum=strata)


def _meets(condition: str, setting: Setting) -> pl.Expr:
    name, equals, value = condition.partition("=")
    if not equals:
        raise InputError(f"--within {quoted(condition)}: write it as FIELD=VALUE.")
    field = find_field(name, setting.items)
    text = pl.col(field).str.strip_chars()
    # A date belongs to its year, month and day.
    periods = (text.str.extract(r"^(\d{4}-\d\d-\d\d)").str.head(size) for size in (4, 7, 10))
    meets = pl.any_horizontal(each == value for each in (text, *periods)).fill_null(False)
    if not setting.items.frame.select(meets.any()).item():
        known = setting.items.frame[field].drop_nulls().unique().sort()
        raise InputError(f"--within: no item has {field}={value}. {suggest(value, known)}")
    return meets
