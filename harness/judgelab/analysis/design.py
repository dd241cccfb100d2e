"""How a study's items are grouped: into strata to report on, and units to resample."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from judgelab.model.settings import AnalysisSettings
from judgelab.model.tables import Items
from judgelab.stats.arrays import Ints
from judgelab.stats.estimate import Resampler

WHOLE_SET = ""


@dataclass(frozen=True)
class Scope:
    """The whole set, or one stratum."""

    name: str
    items: Ints


class Design:
    """An item is known by its position in the sorted ids, so no result depends on row order."""

    def __init__(
        self, items: Items, settings: AnalysisSettings, weights: pl.DataFrame | None = None
    ) -> None:
        self.ids = items.ids
        self.size = self.ids.len()
        self.whole = Scope(WHOLE_SET, np.arange(self.size))
        self.strata = [scope for field in settings.strata for scope in _strata(items.frame[field])]
        units = self.whole.items if settings.cluster is None else _clusters(items, settings.cluster)
        # Shuffled, because a large table is left out in folds that are cut by unit code.
        shuffled = np.random.default_rng(settings.seed).permutation(units.max(initial=0) + 1)
        self.weights = np.ones(self.size)
        if weights is not None:
            self.weights[self.positions(weights["item_id"])] = weights["weight"]
        unequal = None if weights is None else self.weights
        self.resampler = Resampler(shuffled[units], settings.seed, unequal)

    def positions(self, ids: pl.Series) -> Ints:
        return ids.cast(pl.Enum(self.ids)).to_physical().to_numpy().astype(np.intp)


def _strata(column: pl.Series) -> list[Scope]:
    groups = (
        pl.DataFrame({"value": column.str.strip_chars().fill_null("(empty)")})
        .with_row_index("item")
        .group_by("value")
        .agg("item")
        .sort(pl.col("value").cast(pl.Float64, strict=False), "value", nulls_last=True)
    )
    return [
        Scope(f"{column.name}={value}", items.to_numpy().astype(np.intp))
        for value, items in zip(groups["value"], groups["item"], strict=True)
    ]


def _clusters(items: Items, field: str) -> Ints:
    """An item with an empty cluster cell stands alone."""
    code = pl.col(field).str.strip_chars().rank("dense")
    alone = code.max().fill_null(0) + code.is_null().cum_sum()
    return items.frame.select(pl.coalesce(code, alone) - 1).to_series().to_numpy().astype(np.intp)
