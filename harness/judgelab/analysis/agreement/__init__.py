"""The raters alone: how far they agree, who and what is behind it, and what to do."""

from judgelab.analysis.agreement.advice import advice_row
from judgelab.analysis.agreement.disputes import confusion_rows, discussion_rows
from judgelab.analysis.agreement.people import pair_rows, profile_rows
from judgelab.analysis.agreement.rounds import round_rows
from judgelab.analysis.evidence import Evidence
from judgelab.analysis.raters import rater_rows
from judgelab.analysis.weighting import TARGETED
from judgelab.model.result import Row
from judgelab.model.rubric import DISCRETE_SCALES
from judgelab.stats.metric import RaterMetric

_TABLES = ("criteria", "raters", "chance", "pairs", "profiles", "confusions", "discuss", "rounds")
_CHANCE = RaterMetric(
    name="chance_agreement",
    compute=lambda table: table.chance_agreement,
    scales=DISCRETE_SCALES,
    bounds=(0, 1),
)


def agreement_tables(evidence: Evidence) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {name: [] for name in _TABLES}
    metrics, alpha = evidence.rater_metrics.values(), evidence.rater_metrics["krippendorff_alpha"]
    for bench in evidence.benches():
        found = {
            "raters": list(rater_rows(bench, metrics)),
            "chance": list(rater_rows(bench, [_CHANCE])),
            "pairs": list(pair_rows(bench)),
            "profiles": list(profile_rows(bench)),
            "confusions": list(confusion_rows(bench)),
            "discuss": list(discussion_rows(bench)),
            "rounds": list(round_rows(bench, evidence.weighting.labels, alpha)),
        }
        for name, rows in {**found, "criteria": [advice_row(bench, found)]}.items():
            tables[name] += rows
    for bench in evidence.targeted_benches():
        overall = (row for row in rater_rows(bench, metrics) if not row["stratum"])
        tables["raters"] += ({**row, "stratum": TARGETED} for row in overall)
        tables["discuss"] += discussion_rows(bench)
    return tables
