"""The `weak_strata` table: where a judge is really worse than it is elsewhere."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

import numpy as np

from judgelab.measuring.criterion import CriterionData
from judgelab.model.result import WARNING_FLAGS
from judgelab.model.rubric import NUMERIC_SCALES
from judgelab.stats.arrays import Floats, Ints, add_up
from judgelab.stats.excess_loss import Excess, ExcessLoss
from judgelab.stats.inference import ALPHA, holm
from judgelab.stats.metric import oriented
from judgelab.study.design import WHOLE_SET, Scope

# With enough labels anything is significant, so an excess must also be large: nearly twice the
# error elsewhere and not tiny, or else a fifth of the whole scale.
_TELLING_RATIO, _SMALLEST_EXCESS, _LARGE_EXCESS = 1.75, 0.04, 0.2
_CONTINUOUS_BANDS = 10


class WeakStratumRow(TypedDict):
    """judge, criterion and stratum"""

    judge: str
    criterion: str
    stratum: str
    flag: str
    """`weak`, `failing`, `ok` or `too few`."""
    n: int
    error: float | None
    """The mean distance from the consensus."""
    error_elsewhere: float | None
    """The same on like items outside the stratum."""
    failure_rate: float | None
    p_adjusted: float | None
    """Allows for every test of strata in the study."""


@dataclass(frozen=True, kw_only=True)
class StratumTest:
    judge: str
    criterion: str
    stratum: str
    n: int
    span: float
    errors: Excess | None
    failures: Excess | None
    agrees_better: bool
    """Than on the whole set, by the ranking metric, which a warning must not contradict."""


def examine_strata(
    data: CriterionData, values: Mapping[str, Mapping[str, float | None]]
) -> Iterator[StratumTest]:
    """`values` are of the ranking metric, by judge and stratum."""
    if data.design.strata:
        levels = _label_levels(data)
        for judge, own in values.items():
            yield from _examined(data, judge, own, levels)


def _examined(
    data: CriterionData, judge: str, values: Mapping[str, float | None], levels: Ints
) -> Iterator[StratumTest]:
    answers, (low, high) = data.answers[judge], data.criterion.bounds
    attempts = np.where(data.humans.labelled, answers.valid + answers.failed, np.nan)
    with np.errstate(invalid="ignore"):
        failure_rate = answers.failed / attempts
    no_levels = np.zeros(data.design.size, np.intp)
    loss = _errors(data, judge)
    by_level, overall = _Losses(data, loss, levels), _Losses(data, loss, no_levels)
    failures = _Losses(data, failure_rate, no_levels) if (failure_rate > 0).any() else None
    turned = {k: oriented(data.plan.ranking, v) for k, v in values.items() if v is not None}
    for scope in data.design.strata:
        yield StratumTest(
            judge=judge,
            criterion=data.criterion.name,
            stratum=scope.name,
            n=len(data.judged(judge, scope)),
            span=high - low if data.criterion.scale in NUMERIC_SCALES else 1,
            # A stratum that has its levels to itself can only be held against all the other items.
            errors=by_level.excess_in(scope) or overall.excess_in(scope),
            failures=failures.excess_in(scope) if failures else None,
            agrees_better=turned.get(scope.name, -np.inf) > turned.get(WHOLE_SET, np.inf),
        )


def weak_strata_rows(tests: Sequence[StratumTest]) -> Iterator[WeakStratumRow]:
    """Holm's family is the whole study, so that chance warns in at most one study of twenty."""
    found = [each for test in tests for each in (test.errors, test.failures) if each]
    adjusted = iter(holm([each.p for each in found]).tolist())
    for test in tests:
        errors_p, failures_p = (
            next(adjusted) if each else None for each in (test.errors, test.failures)
        )
        yield _row(test, errors_p, failures_p)


def warnings_among(rows: Iterable[WeakStratumRow]) -> list[WeakStratumRow]:
    """The surest first."""
    flagged = (row for row in rows if row["flag"] in WARNING_FLAGS)
    return sorted(flagged, key=lambda row: row["p_adjusted"] or 0)


def _row(test: StratumTest, errors_p: float | None, failures_p: float | None) -> WeakStratumRow:
    errors, failures = test.errors, test.failures
    # A gross error drags the whole set's figure down too, so there that figure is no yardstick.
    is_gross = errors is not None and errors.excess >= test.span / 2
    if _stands_out(errors, errors_p, test.span) and (is_gross or not test.agrees_better):
        flag = "weak"
    elif _stands_out(failures, failures_p, 1):
        flag = "failing"
    else:
        flag = "ok" if errors else "too few"
    return WeakStratumRow(
        judge=test.judge,
        criterion=test.criterion,
        stratum=test.stratum,
        flag=flag,
        n=test.n,
        error=errors.loss if errors else None,
        error_elsewhere=errors.loss - errors.excess if errors else None,
        failure_rate=failures.loss if failures else None,
        p_adjusted=failures_p if flag == "failing" else errors_p,
    )


def _stands_out(found: Excess | None, p: float | None, span: float) -> bool:
    if found is None or p is None or p >= ALPHA:
        return False
    is_telling = found.loss >= _TELLING_RATIO * (found.loss - found.excess)
    return found.excess >= span * (_SMALLEST_EXCESS if is_telling else _LARGE_EXCESS)


class _Losses:
    """Each item's loss, or NaN, and the level within which it is compared."""

    def __init__(self, data: CriterionData, loss: Floats, level: Ints) -> None:
        self._data, self._loss, self._level, self._known = data, loss, level, np.isfinite(loss)
        self._position = self._known.cumsum() - 1

    def excess_in(self, scope: Scope) -> Excess | None:
        group = self._position[scope.items[self._known[scope.items]]]
        known, fewest = self._position[-1] + 1, self._data.settings.min_items
        return self._tester.test(group) if fewest <= len(group) <= known - fewest else None

    @cached_property
    def _tester(self) -> ExcessLoss:
        design, known = self._data.design, np.flatnonzero(self._known)
        units, weights = design.resampler.unit_of_item[known], design.weights[known]
        return ExcessLoss(self._loss[known], self._level[known], units, weights)


def _errors(data: CriterionData, judge: str) -> Floats:
    """Each item's distance from the consensus. Unlike kappa, it is blind to a narrow range."""
    numeric = data.criterion.scale in NUMERIC_SCALES
    sample = data.sample(judge, ("mean" if numeric else "category", None))
    distance = np.abs(sample.cells.judge - sample.cells.human)
    loss = distance if numeric else np.sign(distance)
    errors = np.full(data.design.size, np.nan)
    sums = add_up(sample.item, sample.share * loss[sample.cell])
    errors[sample.items] = sums[sample.items] / add_up(sample.item, sample.share)[sample.items]
    return errors


def _label_levels(data: CriterionData) -> Ints:
    """Items are compared with others that the raters scored alike, as some levels are harder."""
    criterion, consensus = data.criterion, data.humans.consensus
    if criterion.range:
        edges = np.linspace(*criterion.range, _CONTINUOUS_BANDS + 1)[1:-1]
        return np.searchsorted(edges, consensus.value)
    top = consensus.shares.argmax(axis=1)
    tied = consensus.shares[data.design.whole.items, top] < 1
    levels: Ints = 2 * top + tied
    return levels
