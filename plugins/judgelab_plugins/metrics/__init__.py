"""The built-in measures of agreement."""

from judgelab.sdk import Metric, RaterMetric, hookimpl
from judgelab_plugins.metrics import calibration, categories, numeric, ranks, raters, reliability


@hookimpl
def judgelab_metrics() -> list[Metric | RaterMetric]:
    return [
        *categories.METRICS,
        *ranks.METRICS,
        *numeric.METRICS,
        *calibration.METRICS,
        *raters.METRICS,
        *reliability.METRICS,
    ]
