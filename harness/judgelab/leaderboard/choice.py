"""Which judge comes nearest to being fit, and on which criterion that is decided."""

from dataclasses import dataclass
from math import inf

from judgelab.leaderboard.board import CriterionRow, LeaderboardRow
from judgelab.leaderboard.grades import Grade
from judgelab.leaderboard.tables import JudgeRow, RunTables
from judgelab.leaderboard.weak_strata import WeakStratumRow, warnings_among
from judgelab.model.figures import counting, oriented, where


@dataclass(frozen=True)
class Candidate:
    """A judge, over the criteria on which any judge could be measured."""

    tables: RunTables
    usage: JudgeRow

    @property
    def name(self) -> str:
        return self.usage["judge"]

    @property
    def rows(self) -> list[LeaderboardRow]:
        board = self.tables["leaderboard"]
        known = {row["criterion"] for row in board if row["measured"]}
        return [row for row in where(board, judge=self.name) if row["criterion"] in known]

    @property
    def worst(self) -> LeaderboardRow:
        return max(self.rows, key=lambda row: (severity(row), -self._agreement(row)))

    @property
    def criterion(self) -> CriterionRow:
        """The one on which it does worst."""
        return where(self.tables["criteria"], criterion=self.worst["criterion"])[0]

    @property
    def on_criterion(self) -> str:
        """For a sentence, which need not name a study's only criterion."""
        return f" on {self.worst['criterion']}" if len(self.tables["criteria"]) > 1 else ""

    @property
    def things(self) -> str:
        return f"{counting(self.criterion)}s"

    def estimate(self, metric: str) -> float | None:
        """On the criterion on which it does worst."""
        rows = where(self.tables["estimates"], judge=self.name, stratum="", metric=metric)
        return next((r["value"] for r in where(rows, criterion=self.worst["criterion"])), None)

    @property
    def is_usable(self) -> bool:
        return self.worst["verdict"] in (Grade.USE, Grade.AUDIT)

    @property
    def warnings(self) -> list[WeakStratumRow]:
        return warnings_among(where(self.tables["weak_strata"], judge=self.name))

    def _agreement(self, row: LeaderboardRow) -> float:
        better = where(self.tables["metrics"], metric=row["metric"])[0]["better"]
        return oriented(row["value"] or 0.0, better)


def candidates(tables: RunTables) -> list[Candidate]:
    """Those that could be measured, the nearest to being fit first."""
    measured = {row["judge"] for row in tables["leaderboard"] if row["measured"]}
    found = (Candidate(tables, row) for row in tables["judges"] if row["judge"] in measured)
    return sorted(found, key=_standing)


def severity(row: LeaderboardRow) -> int:
    """A judge that could not be measured where others could comes last."""
    return list(Grade).index(Grade(row["verdict"])) if row["measured"] else len(Grade)


def _standing(judge: Candidate) -> tuple[int, bool, float, float]:
    """Its worst grade first. Among judges fit to use, one with no weak stratum comes first."""
    is_weak = judge.worst["verdict"] == Grade.USE and bool(judge.warnings)
    rank, cost = judge.usage["mean_rank"], judge.usage["cost_per_1000_usd"]
    return severity(judge.worst), is_weak, rank or inf, inf if cost is None else cost
