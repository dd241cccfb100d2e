"""Whether a judge may be used on a criterion, and whose fault it is when not."""

from dataclasses import dataclass
from enum import StrEnum
from math import floor

from judgelab.analysis.baseline import Gap
from judgelab.analysis.bench import Bench
from judgelab.analysis.merit import merit, merit_interval
from judgelab.analysis.raters import LARGE_BIAS, Reliability
from judgelab.model.rubric import NUMERIC_SCALES
from judgelab.stats.inference import size_needed

_GOOD_CORRELATION = 0.5
_ONE_RATER = "; with one rating an item, the labels' reliability is unknown"


class Grade(StrEnum):
    """From the best to the worst."""

    USE = "use"
    AUDIT = "audit"
    INCONCLUSIVE = "inconclusive"
    REVISE = "revise"


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    reason: str
    fault: str | None = None
    """`rubric`, `judge` or `calibration`."""
    more_labels: int | None = None


@dataclass(frozen=True, kw_only=True)
class Case:
    """The evidence on one judge and criterion."""

    bench: Bench
    judge: str
    reliability: Reliability
    gap: Gap

    @property
    def n(self) -> int:
        return len(self.bench.judged(self.judge, self.bench.design.whole))

    @property
    def coverage(self) -> float:
        labelled = self.bench.labelled(self.bench.design.whole)
        return self.bench.answers[self.judge].coverage(labelled) or 0.0

    @property
    def raters_agree(self) -> bool:
        alpha = self.reliability.alpha
        return alpha is not None and alpha >= self.bench.plan.thresholds.rater_alpha

    @property
    def matches_a_human(self) -> bool:
        lead = self.gap.lead
        if not self.raters_agree or lead is None or self.gap.n < self.bench.settings.min_items:
            return False
        return lead.low >= -self.bench.plan.thresholds.baseline_margin


def decide(case: Case) -> Verdict:
    verdict = _graded(case)
    caveat = _ONE_RATER if case.reliability.conflicts is None else ""
    return Verdict(verdict.grade, f"{verdict.reason}{caveat}.", verdict.fault, verdict.more_labels)


def _graded(case: Case) -> Verdict:
    metric, limits = case.bench.plan.deciding, case.bench.plan.thresholds
    estimate = case.bench.overall(case.judge)[metric.name]
    if estimate.value is None:
        return Verdict(Grade.INCONCLUSIVE, f"There is no {metric.name}, as {estimate.undefined}")
    if (missing := case.bench.settings.min_items - case.n) > 0:
        reason = f"Too few labelled items were judged ({case.n}); it takes {missing} more at least"
        return Verdict(Grade.INCONCLUSIVE, reason, more_labels=missing)
    if estimate.low is None or estimate.high is None:
        return Verdict(Grade.INCONCLUSIVE, "All items are in one cluster, which gives no interval")
    worst, best = merit_interval(metric, estimate.low, estimate.high)
    clears_use, audit = worst > merit(metric, limits.use), merit(metric, limits.audit)
    if (clears_use or case.matches_a_human) and case.coverage >= limits.coverage:
        how = "agrees with the raters" if clears_use else "is as close to the raters as one of them"
        return Verdict(Grade.USE, f"It {how}, and nothing is at fault overall")
    if clears_use:
        reason = f"The judge is at fault: it agrees, but scored only {floor(100 * case.coverage)}%"
        return Verdict(Grade.AUDIT, reason, "judge")
    fault, reason = _diagnosis(case)
    if worst > audit or best < audit:
        return Verdict(Grade.AUDIT if worst > audit else Grade.REVISE, reason, fault)
    value = merit(metric, estimate.value)
    needed = size_needed(
        case.n, value - worst if value > audit else best - value, abs(value - audit)
    )
    more = needed and needed - case.n
    settle = f"about {more:,} more labels would settle it" if more else "it sits on the threshold"
    reason = f"Its interval spans {limits.audit:g}, and {settle}; {reason[0].lower()}{reason[1:]}"
    return Verdict(Grade.INCONCLUSIVE, reason, fault, more)


def _diagnosis(case: Case) -> tuple[str, str]:
    if shift := _shift(case):
        return "calibration", f"Its calibration is at fault: {shift}"
    conflicts, lead = case.reliability.conflicts, case.gap.lead
    if conflicts is None:
        return "judge", "The judge may be at fault"
    if case.raters_agree:
        return "judge", "The judge is at fault: the raters agree with each other"
    if case.reliability.blames_the_rubric(case.bench.plan.thresholds.rater_alpha):
        reason = f"The rubric is at fault: {conflicts:.0%} of the raters' pairs conflict"
        return "rubric", reason + (
            ", though the judge trails them too" if lead and lead.high < 0 else ""
        )
    return (
        "judge",
        "The judge is the likelier fault: the raters rarely differ by more than a near miss",
    )


def _shift(case: Case) -> str | None:
    """A good correlation with a large bias, in words."""
    if case.bench.criterion.scale not in NUMERIC_SCALES:
        return None
    overall, (low, high) = case.bench.overall(case.judge), case.bench.criterion.bounds
    spearman, bias = overall["spearman"].value, overall["bias"]
    if spearman is None or bias.value is None or bias.low is None or bias.high is None:
        return None
    large = abs(bias.value) >= LARGE_BIAS * (high - low) and not bias.low <= 0 <= bias.high
    if not large or spearman < _GOOD_CORRELATION:
        return None
    way = "lenient" if bias.value > 0 else "harsh"
    return f"it orders items well (Spearman {spearman:.2f}) but is {abs(bias.value):.2g} too {way}"
