"""The `recheck` table: a judge's old scores against two new ones of the same items."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from judgelab.analysis.evidence import Evidence
from judgelab.analysis.probing.verdicts import verdicts_of
from judgelab.model.result import Row
from judgelab.model.rubric import Scale
from judgelab.sdk import Verdicts
from judgelab.stats.arrays import Floats
from judgelab.stats.estimate import Resampler
from judgelab.stats.inference import ALPHA, TTest

_TESTS_OF_A_CRITERION = 2


def recheck_rows(evidence: Evidence, *asked: pl.DataFrame) -> Iterator[Row]:
    """`asked` is the old judgments, the new ones, and their repeat."""
    level = ALPHA / _TESTS_OF_A_CRITERION / len(evidence.rubric.criteria)
    for bench in evidence.benches():
        then, now, again = (
            verdicts_of(each.filter(criterion=bench.criterion.name), bench) for each in asked
        )
        changed = (_differ(then, now) + _differ(then, again)) / 2
        noise, shift = _differ(now, again), (now.mean + again.mean) / 2 - then.mean
        excess = _test(changed - noise)
        moved = None if bench.criterion.scale is Scale.NOMINAL else _test(shift)
        known = np.isfinite(changed - noise)
        lost = int((np.isfinite(then.mean) & np.isnan(now.mean) & np.isnan(again.mean)).sum())
        has_changed = bool(excess and excess.value > 0 and excess.p < level)
        yield {
            "criterion": bench.criterion.name,
            "n": int(known.sum()),
            "changed": float(changed[known].mean()) if known.any() else None,
            "changed_by_a_repeat": float(noise[known].mean()) if known.any() else None,
            "shift": moved and moved.value,
            "low": moved and moved.low,
            "high": moved and moved.high,
            "lost": lost,
            "tested": 0.5 ** (int(known.sum()) - 1) < level,  # or no result could be rare enough
            "alarm": has_changed or bool(moved and moved.p < level) or lost > int(known.sum()),
        }


def _differ(one: Verdicts, other: Verdicts) -> Floats:
    gaps = one.scores[..., None] - other.scores[:, :, None, :]
    return Verdicts.per_item(np.abs(np.sign(gaps)))


def _test(values: Floats) -> TTest | None:
    """By item and not by cluster: the question is about these items, and each call is its own."""
    items = np.flatnonzero(np.isfinite(values))
    mean = Resampler(np.arange(len(values))).mean(items, values[items])
    return TTest.of(mean) if mean else None
