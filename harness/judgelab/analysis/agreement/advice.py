"""What the raters' agreement on a criterion calls for: a better rubric, or going on."""

from collections.abc import Mapping

from judgelab.analysis.agreement.disputes import disputed_items
from judgelab.analysis.bench import Bench
from judgelab.analysis.raters import Reliability
from judgelab.model.result import Row

Tables = Mapping[str, list[Row]]


def advice_row(bench: Bench, tables: Tables) -> Row:
    reliability = Reliability.of(bench, tables["raters"])
    items, conflicts = disputed_items(bench)
    step, sentence = _advice(bench, reliability, tables)
    if flagged := [f"{row['rater']} ({row['flag']})" for row in tables["profiles"] if row["flag"]]:
        sentence += f" Go through the guideline with {', '.join(flagged)}."
    return {
        "criterion": bench.criterion.name,
        "alpha": reliability.alpha,
        "reliability": reliability.reading,
        "conflicts": reliability.conflicts,
        "items_in_conflict": int((conflicts > 0).sum()),
        "items_with_near_misses": len(items) - int((conflicts > 0).sum()),
        "step": step,
        "advice": sentence,
    }


def _advice(bench: Bench, reliability: Reliability, tables: Tables) -> tuple[str, str]:
    enough, shared = (
        bench.plan.thresholds.rater_alpha,
        int((bench.humans.raters.per_item > 1).sum()),
    )
    if not shared:
        return "label more", "Have two raters label the same items: reliability is unknown."
    if shared < bench.settings.min_items:
        return "label more", f"Label more: {shared} items with two ratings are too few to judge by."
    if reliability.alpha is None:
        return "label more", "Label more varied items: the raters gave one score throughout."
    if reliability.alpha >= enough:
        return "go on", "Go on: the raters agree well enough to check a judge against."
    where = ""
    if tables["confusions"]:
        where = ", above all between {level} and {other}".format_map(tables["confusions"][0])
    if reliability.blames_the_rubric(enough):
        return "fix the rubric", (
            f"Fix the rubric: {reliability.conflicts:.0%} of the raters' pairs conflict. Discuss "
            f"those items, add rules and examples{where}, and label them again as a new round."
        )
    return "go on", (
        "Go on, with several raters an item: alpha is low, but real conflicts are rare. "
        f"Borderline examples would help{where}, and so would more varied items."
    )
