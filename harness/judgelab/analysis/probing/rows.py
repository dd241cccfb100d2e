"""The `probes` table: one probe of one judge, on the whole set and in each stratum."""

import numpy as np

from judgelab.analysis.bench import Bench
from judgelab.analysis.design import Scope
from judgelab.analysis.estimates import estimate_fields
from judgelab.model.result import Row
from judgelab.sdk import Measure, Probe, Trial
from judgelab.stats.arrays import Mask
from judgelab.stats.estimate import Estimate
from judgelab.stats.inference import TAIL
from judgelab.stats.smooth import estimate_of_means
from judgelab.stats.undefined import Undefined


def probe_rows(probe: Probe, trial: Trial, bench: Bench, counted: Mask) -> list[Row]:
    """Raises Undefined with the reason to skip it."""
    try:
        with np.errstate(all="ignore"):
            measured = _Measured(probe.measure(trial), bench, counted)
        whole = measured.row(bench.design.whole, tests=1)
        if whole["value"] is None:
            raise Undefined(whole["undefined"])
        strata = bench.design.strata
        return [whole, *(measured.row(scope, tests=len(strata)) for scope in strata)]
    except Undefined:
        raise
    except Exception as error:  # one plugin's fault must not cost the calls that were paid for
        raise Undefined(f"the probe raised {type(error).__name__}: {error}") from error


class _Measured:
    def __init__(self, measure: Measure, bench: Bench, counted: Mask) -> None:
        self._measure, self._bench = measure, bench
        self._terms = np.array(measure.terms, np.float64)
        self._usable = counted & np.isfinite(self._terms).all(axis=0)

    def row(self, scope: Scope, tests: int) -> Row:
        """A flag allows for the number of `tests` beside it, by Bonferroni's rule."""
        estimate, n = self._estimate(scope, TAIL), int(self._usable[scope.items].sum())
        strict, (least, most) = self._estimate(scope, TAIL / tests), self._measure.harmless
        flagged = None
        if (
            strict.low is not None
            and strict.high is not None
            and n >= self._bench.settings.min_items
        ):
            flagged = strict.high < least or strict.low > most
        return {
            "stratum": scope.name,
            **estimate_fields(estimate),
            "n": n,
            "flagged": flagged,
            "sentence": self._sentence(estimate),
        }

    def _sentence(self, estimate: Estimate) -> str | None:
        if estimate.value is None:
            return None
        neutral, low, high = self._measure.neutral, estimate.low, estimate.high
        is_open = neutral is not None and (low is None or high is None or low <= neutral <= high)
        may_be_chance = is_open and estimate.value != neutral
        return self._measure.sentence(estimate.value) + " That may be chance." * may_be_chance

    def _estimate(self, scope: Scope, tail: float) -> Estimate:
        items, measure = scope.items[self._usable[scope.items]], self._measure
        resampler = self._bench.design.resampler
        return estimate_of_means(
            measure.size, self._terms[:, items], items, resampler, bounds=measure.bounds, tail=tail
        )
