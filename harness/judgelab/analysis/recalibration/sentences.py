"""What a map or a panel did, in plain words."""

from judgelab.analysis.recalibration.learner import Learner
from judgelab.model.figures import interval, number
from judgelab.model.result import Row
from judgelab.stats.inference import TTest
from judgelab.stats.recipe import UNCHANGED

ABOUT_MAPS = (
    "A map moves a judge's scores, and cannot mend its ranking of items. "
    "That takes another prompt or model, or a panel."
)


def finding(row: Row, learner: Learner, rival: str | None, over_rival: TTest | None) -> str:
    if learner.methods == [UNCHANGED]:
        return "No map fits a scale without an order."
    if not row["beats_constant"]:
        return "Nothing helps: it is not shown to beat a constant answer."
    if not row["helps"]:
        beyond = f" beyond {row['raw_judge']} alone" if rival else ""
        return f"Nothing is shown to help{beyond}."
    before = number(row["raw"]) + (f" ({row['raw_judge']})" if rival else "")
    change = f"takes {row['metric']} from {before} to {number(row['mapped'])}"
    if over_rival is None:
        return f"The {row['method']} map {change}."
    lead = {"value": over_rival.value, "low": over_rival.low, "high": over_rival.high}
    verb = "beats" if over_rival.low > 0 else "is not shown to beat"
    against = f"It {verb} {rival} at its best: {interval(lead, signed=True)}."
    return f"The {row['method']} {change}. {against}"
