"""A metric on many new batches, drawn from a sample's own units."""

import numpy as np

from judgelab.stats.arrays import Floats, Ints, add_up, compact, distinct_rows
from judgelab.stats.estimate import computed
from judgelab.stats.metric import Metric
from judgelab.stats.sample import Sample
from judgelab.stats.tables import Table

DRAWS = 3_000
_MOST_UNITS = 1_000  # a larger pool is thinned, as these show its spread well enough


class Redraws:
    def __init__(
        self, sample: Sample[Table], unit_of_item: Ints, random: np.random.Generator
    ) -> None:
        self._random = random
        unit = compact(unit_of_item[sample.item])[1]
        kept = unit < _MOST_UNITS  # unit codes are in a random order
        (cells, cell), unit = compact(sample.cell[kept]), unit[kept]
        self._cells, self._used = sample.cells, cells
        shape = (int(unit.max()) + 1, len(cells))
        by_unit = add_up(unit * len(cells) + cell, sample.share[kept], shape[0] * shape[1]).reshape(
            shape
        )
        # Units that hold the same shares are one kind, and a discrete table has few kinds.
        first, self._kind = distinct_rows(by_unit @ random.uniform(size=len(cells)))
        self._by_kind = by_unit[first]

    def values(self, metric: Metric, units: int) -> Floats:
        kinds = len(self._by_kind)
        if units > 8 * kinds:  # whichever is quicker
            counts = self._random.multinomial(
                units, np.bincount(self._kind) / len(self._kind), DRAWS
            )
        else:
            drawn = self._kind[self._random.integers(len(self._kind), size=(DRAWS, units))]
            drawn += kinds * np.arange(DRAWS)[:, None]
            counts = np.bincount(drawn.ravel(), minlength=DRAWS * kinds).reshape(DRAWS, kinds)
        return computed(
            metric, self._cells.take(self._used, self._by_kind.T @ counts.T.astype(np.float64))
        )
