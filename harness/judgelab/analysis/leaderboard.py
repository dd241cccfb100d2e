"""The `leaderboard` table, and the cheapest judge that is shown to be near its top."""

from collections.abc import Iterable

from judgelab.analysis.bench import Bench
from judgelab.analysis.comparisons import Comparison
from judgelab.analysis.floor import raw_and_chance
from judgelab.analysis.ranks import Rank
from judgelab.analysis.usage import Usage
from judgelab.analysis.verdicts import Case, decide
from judgelab.analysis.weak_strata import WARNING_FLAGS
from judgelab.model.result import Row


def leaderboard_row(case: Case, rank: Rank | None, usage: Usage) -> Row:
    bench, verdict = case.bench, decide(case)
    estimate = bench.overall(case.judge)[bench.plan.ranking.name]
    raw, chance = raw_and_chance(bench, case.judge)
    return {
        "criterion": bench.criterion.name,
        "judge": case.judge,
        "metric": bench.plan.ranking.name,
        "rank": rank and rank.place,
        "rank_low": rank and rank.low,
        "rank_high": rank and rank.high,
        "verdict": verdict.grade.value,
        "reason": verdict.reason,
        "measured": verdict.measured,
        "fault": verdict.fault,
        "more_labels": verdict.more_labels,
        "weak_strata": [],
        "value": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "n": case.n,
        "coverage": bench.answers[case.judge].coverage(bench.labelled(bench.design.whole)),
        "raw_agreement": raw,
        "chance_agreement": chance,
        "cost_per_1000_usd": usage.cost_per_1000_usd,
        "latency_s": usage.latency_s,
    }


def mark_weak_strata(leaderboard: list[Row], strata: Iterable[Row]) -> None:
    """A verdict is about the whole set, so it must say when a stratum is an exception."""
    rows = {(row["judge"], row["criterion"]): row for row in leaderboard}
    for stratum in strata:
        if stratum["flag"] in WARNING_FLAGS:
            rows[stratum["judge"], stratum["criterion"]]["weak_strata"].append(stratum["stratum"])
    for row in leaderboard:
        if weak := row["weak_strata"]:
            others = f" and {len(weak) - 1} more" if len(weak) > 1 else ""
            row["reason"] = f"{row['reason'][:-1]}; it does worse on {weak[0]}{others}."


def cheapest_near_best(
    bench: Bench, board: list[Row], comparisons: Iterable[Comparison]
) -> str | None:
    """Not being shown worse is not enough: the interval must rule out a gap beyond the margin."""
    rows = {row["judge"]: row for row in board if row["rank"]}
    if not rows:
        return None
    best = next(iter(rows))
    near = [best]
    for each in comparisons:
        if each.lead and best in (each.a, each.b) and not each.too_few:
            other, behind = (each.b, each.lead.high) if each.a == best else (each.a, -each.lead.low)
            if other in rows and behind <= bench.margin:
                near.append(other)
    enough = bench.plan.thresholds.coverage
    priced = [
        j
        for j in near
        if rows[j]["cost_per_1000_usd"] is not None and rows[j]["coverage"] >= enough
    ]
    return min(priced, key=lambda j: (rows[j]["cost_per_1000_usd"], rows[j]["rank"]), default=None)
