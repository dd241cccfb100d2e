"""Every table of a run, and where each comes from."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from statistics import fmean
from typing import TypedDict, cast

from judgelab.leaderboard.baseline import (
    AltTestRow,
    BaselineRow,
    FloorRow,
    alt_test_rows,
    floor_rows,
)
from judgelab.leaderboard.board import Board, CriterionRow, LeaderboardRow, Standing
from judgelab.leaderboard.disagreements import (
    AgreementRow,
    DisagreementCountRow,
    DisagreementRow,
    Gaps,
    agreement_rows,
    count_rows,
    disagreements,
    rows_for_each,
)
from judgelab.leaderboard.grids import Grid, GridEffectRow, grid_rows
from judgelab.leaderboard.patterns import (
    ConfusionRow,
    DistributionRow,
    FalseFlagRow,
    ReliabilityRow,
    confusion_rows,
    distribution_rows,
    false_flag_rows,
    reliability_rows,
)
from judgelab.leaderboard.ranks import SensitivityRow, sensitivity_rows
from judgelab.leaderboard.weak_strata import (
    StratumTest,
    WeakStratumRow,
    examine_strata,
    weak_strata_rows,
)
from judgelab.measuring.answers import Usage
from judgelab.measuring.comparisons import ComparisonRow
from judgelab.measuring.criterion import CriterionData, estimate_fields
from judgelab.measuring.evidence import Evidence
from judgelab.measuring.mends import MendedRow, mended_rows
from judgelab.measuring.raters import RaterRow
from judgelab.model.result import WARNING_FLAGS, NotOk
from judgelab.model.result_tables import empty_tables
from judgelab.study.design import TARGETED, Scope


class EstimateRow(TypedDict):
    """judge, criterion, stratum and metric"""

    judge: str
    criterion: str
    stratum: str
    """Empty for the whole set."""
    metric: str
    value: float | None
    low: float | None
    high: float | None
    undefined: str | None
    rough: bool
    n: int
    coverage: float | None


class JudgeRow(TypedDict):
    """judge"""

    judge: str
    mean_rank: float | None
    """Null unless it has a rank on every criterion that ranks any judge."""
    planned: int
    not_ok: NotOk
    """How many of the planned verdicts have each status other than ok."""
    cost_per_1000_usd: float | None
    latency_s: float | None


class MetricRow(TypedDict):
    """metric in use, so that a report can explain one whose plugin is gone"""

    metric: str
    summary: str
    better: str
    """`higher`, `lower` or `zero`."""


class RunTables(TypedDict):
    leaderboard: list[LeaderboardRow]
    criteria: list[CriterionRow]
    judges: list[JudgeRow]
    estimates: list[EstimateRow]
    raters: list[RaterRow]
    comparisons: list[ComparisonRow]
    baseline: list[BaselineRow]
    floor: list[FloorRow]
    alt_test: list[AltTestRow]
    weak_strata: list[WeakStratumRow]
    sensitivity: list[SensitivityRow]
    false_flags: list[FalseFlagRow]
    grid_effects: list[GridEffectRow]
    confusion_matrices: list[ConfusionRow]
    distributions: list[DistributionRow]
    reliability_curves: list[ReliabilityRow]
    disagreements: list[DisagreementRow]
    agreements: list[AgreementRow]
    disagreement_counts: list[DisagreementCountRow]
    metrics: list[MetricRow]
    mended: list[MendedRow]


@dataclass(frozen=True)
class CriterionTables:
    """One criterion's rows, and what must wait for the tests that span criteria."""

    tables: RunTables
    standings: list[Standing]
    strata_tests: list[StratumTest]


def calibrate(
    evidence: Evidence,
    grids: Mapping[str, Grid],
    progress: Callable[[int, int], None],
    known: dict[str, CriterionTables] | None = None,
) -> RunTables:
    """A criterion in `known` is not measured again, and any other is added to it."""
    tables, standings, strata_tests = empty_tables(RunTables), list[Standing](), list[StratumTest]()
    done, steps = count(1), len(evidence.rubric.criteria) * (len(evidence.judges) + 1)
    known = {} if known is None else known
    for name in evidence.rubric.criteria:
        if name not in known:
            known[name] = _measured(evidence, name, grids, lambda: progress(next(done), steps))
        for table, rows in cast(dict[str, list[object]], tables).items():
            rows += cast(dict[str, list[object]], known[name].tables)[table]
        standings += known[name].standings
        strata_tests += known[name].strata_tests

    tables["estimates"] += _targeted_rows(evidence)
    tables["mended"] += mended_rows(evidence)
    tables["weak_strata"] += weak_strata_rows(strata_tests)
    warnings = [row for row in tables["weak_strata"] if row["flag"] in WARNING_FLAGS]
    tables["leaderboard"] += (each.row(warnings) for each in standings)
    tables["judges"] += _judge_rows(evidence, tables["leaderboard"])
    tables["metrics"] += _metric_rows(evidence, [*tables["estimates"], *tables["raters"]])
    return tables


def _measured(
    evidence: Evidence, criterion: str, grids: Mapping[str, Grid], step: Callable[[], None]
) -> CriterionTables:
    data = evidence.data_of(criterion)
    tables, by_stratum = empty_tables(RunTables), {}
    most = rows_for_each(len(evidence.judges), len(evidence.rubric.criteria))
    counts, telling = dict[str, int](), dict[str, list[DisagreementRow]]()
    for judge in data.answers:
        scopes = (data.design.whole, *data.design.strata)
        own = [row for each in scopes for row in _estimate_rows(data, judge, each, each.name)]
        tables["estimates"] += own
        tables["false_flags"] += false_flag_rows(data, judge)
        gaps = Gaps(data, judge)
        tables["confusion_matrices"] += confusion_rows(data, judge, gaps.cells[1])
        tables["agreements"] += agreement_rows(gaps, most)
        tables["disagreement_counts"] += count_rows(data, judge, gaps)
        counts[judge], telling[judge] = disagreements(gaps, most)
        tables["reliability_curves"] += reliability_rows(data, judge)
        if judge not in evidence.dropped:
            by_stratum[judge] = _by_stratum(own, data)
        step()

    board = Board(data, evidence, counts)
    tables["criteria"] += [board.criterion_row()]
    tables["raters"] += board.raters
    verdicts = {each.judge: each.grading.grade.value for each in board.standings}
    tables["alt_test"] += [
        row for row in alt_test_rows(data, verdicts) if row["judge"] not in evidence.dropped
    ]
    tables["comparisons"] += (each.row() for each in board.comparisons)
    tables["baseline"] += board.baseline_rows()
    tables["disagreements"] += (row for each in board.standings for row in telling[each.judge])
    tables["sensitivity"] += sensitivity_rows(data, board.ranks, evidence.rules)
    tables["floor"] += floor_rows(data)
    tables["distributions"] += distribution_rows(data)
    for name, grid in grids.items():
        if grid.keys().isdisjoint(evidence.dropped):
            tables["grid_effects"] += grid_rows(data, name, grid)
    step()
    return CriterionTables(tables, board.standings, list(examine_strata(data, by_stratum)))


def _estimate_rows(
    data: CriterionData, judge: str, scope: Scope, stratum: str
) -> Iterator[EstimateRow]:
    if scope is data.design.whole:
        estimates = data.overall(judge)
    else:
        estimates = data.estimate(judge, data.plan.reported, scope)
    n = len(data.judged(judge, scope))
    coverage = data.answers[judge].coverage(data.labelled(scope))
    for metric in data.plan.reported:
        if metric.needs == "probabilities":
            used = len(data.sample(judge, (metric.reference, metric.needs)).among(scope.items))
        else:
            used = n
        yield EstimateRow(
            judge=judge,
            criterion=data.criterion.name,
            stratum=stratum,
            metric=metric.name,
            **estimate_fields(estimates[metric.name]),
            n=used,
            coverage=coverage,
        )


def _by_stratum(rows: Iterable[EstimateRow], data: CriterionData) -> dict[str, float | None]:
    return {row["stratum"]: row["value"] for row in rows if row["metric"] == data.plan.ranking.name}


def _targeted_rows(evidence: Evidence) -> Iterator[EstimateRow]:
    for data in evidence.targeted_by_criterion():
        for judge in data.answers:
            yield from _estimate_rows(data, judge, data.design.whole, TARGETED)


def _judge_rows(evidence: Evidence, leaderboard: list[LeaderboardRow]) -> Iterator[JudgeRow]:
    criteria = len({row["criterion"] for row in leaderboard if row["rank"]})
    for judge in evidence.judges:
        ranks = [row["rank"] for row in leaderboard if row["judge"] == judge and row["rank"]]
        usage = Usage.of(evidence.verdicts_of(judge))
        yield JudgeRow(
            judge=judge,
            mean_rank=fmean(ranks) if ranks and len(ranks) == criteria else None,
            planned=usage.planned,
            not_ok=usage.not_ok,
            cost_per_1000_usd=usage.cost_per_1000_usd,
            latency_s=usage.latency_s,
        )


def _metric_rows(evidence: Evidence, rows: Iterable[EstimateRow | RaterRow]) -> Iterator[MetricRow]:
    for name in dict.fromkeys(row["metric"] for row in rows):
        if metric := evidence.metrics.get(name):
            yield MetricRow(metric=name, summary=metric.summary, better=metric.better)
        else:
            summary = evidence.rater_metrics[name].summary
            yield MetricRow(metric=name, summary=summary, better="higher")
