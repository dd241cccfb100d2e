"""Which metrics a criterion gets, and what each is for."""

from collections.abc import Mapping
from dataclasses import dataclass

from judgelab.model.rubric import Scale
from judgelab.model.settings import AnalysisSettings, VerdictSettings
from judgelab.stats.metric import Metric

# The first of each is the scale's default. A correlation cannot see a judge that is always two
# points low, so none of them leads.
_STANDARD = {
    Scale.ORDINAL: ("kappa_quadratic", "spearman", "bias"),
    Scale.CONTINUOUS: ("ccc", "spearman", "bias"),
    Scale.BINARY: ("kappa", "accuracy", "tpr", "tnr"),
    Scale.NOMINAL: ("kappa", "accuracy"),
    Scale.PAIRWISE: ("kappa", "accuracy"),
}


@dataclass(frozen=True)
class MetricPlan:
    listed: list[Metric]
    """The study's own that fit the scale, or else the standard ones. The first ranks."""
    reported: list[Metric]
    """Those, and the standard ones, which always stand beside them."""
    default: Metric
    """The scale's own."""
    deciding: Metric
    thresholds: VerdictSettings
    """What a verdict asks of the deciding metric."""

    @property
    def ranking(self) -> Metric:
        return self.listed[0]


def plan_metrics(
    scale: Scale, settings: AnalysisSettings, known: Mapping[str, Metric]
) -> MetricPlan:
    fitting = {name: metric for name, metric in known.items() if scale in metric.scales}
    listed = [name for name in dict.fromkeys(settings.metrics) if name in fitting]
    thresholds = settings.verdicts
    deciding = thresholds.metric or _STANDARD[scale][0]
    if deciding not in fitting:
        deciding = _STANDARD[scale][0]
        thresholds = VerdictSettings(
            coverage=thresholds.coverage, rater_alpha=thresholds.rater_alpha
        )
    return MetricPlan(
        listed=[known[name] for name in listed or _STANDARD[scale]],
        reported=[known[name] for name in dict.fromkeys([*listed, *_STANDARD[scale], deciding])],
        default=known[_STANDARD[scale][0]],
        deciding=known[deciding],
        thresholds=thresholds,
    )
