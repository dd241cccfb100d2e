"""What each judge cost, how long it took, and how it failed."""

from dataclasses import dataclass

import polars as pl

from judgelab.model.judgment import Status


@dataclass(frozen=True, kw_only=True)
class Usage:
    planned: int
    not_ok: dict[str, int]
    """How many judgments have each status other than ok."""
    cost_per_1000_usd: float | None
    """For a thousand items. None unless every valid judgment has a price."""
    latency_s: float | None
    """The median."""

    @classmethod
    def of(cls, judgments: pl.DataFrame) -> "Usage":
        ok = pl.col("status") == Status.OK.value
        cost, priced = pl.col("cost_usd"), pl.col("cost_usd").is_not_null()
        items = pl.col("item_id").filter(priced).n_unique()
        per_1000, latency = judgments.select(
            pl.when(priced.any() & (priced | ~ok).all()).then((1000 * cost.sum() / items).round(9)),
            pl.col("latency_s").median(),
        ).row(0)
        statuses = judgments["status"].value_counts().sort("status").iter_rows()
        return cls(
            planned=judgments.height,
            not_ok={status: count for status, count in statuses if status != Status.OK},
            cost_per_1000_usd=per_1000,
            latency_s=latency,
        )
