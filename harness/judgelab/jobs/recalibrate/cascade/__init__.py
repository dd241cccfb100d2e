"""Fits a cascade for each criterion, and says whether it keeps up with its dear judge."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import takewhile
from math import inf
from typing import TypedDict

from judgelab.jobs.recalibrate.cascade.person import DeferralRow, with_a_person
from judgelab.jobs.recalibrate.cascade.rules import Bench, Point
from judgelab.jobs.recalibrate.saving import CascadeMap
from judgelab.jobs.recalibrate.tables import MapFinding, MethodRow, Recalibration
from judgelab.measuring.evidence import Evidence
from judgelab.measuring.map_contest import Contest, constants_for
from judgelab.measuring.map_learner import FEWEST_UNITS, as_maps_read
from judgelab.measuring.metric_plan import margin_for
from judgelab.measuring.totals import without_totals
from judgelab.model.cascade import ALWAYS, CASCADE, Cascade
from judgelab.model.figures import dollars, number, percent
from judgelab.model.sentences import listed
from judgelab.stats.metric import Metric

_FEWEST_UNITS_TO_RECOMMEND = 60  # fewer can all agree though one in twenty does not


class CascadeRow(TypedDict):
    """criterion and point of the curve, cheapest first. The dear judge alone has no `cheap`"""

    criterion: str
    cheap: list[str]
    dear: str
    metric: str
    escalated: float
    """The share that goes to the dear judge."""
    cost_per_1000_usd: float | None
    value: float | None
    """Held out."""
    gain: float | None
    """How much better it is than the dear judge."""
    low: float | None
    high: float | None
    within_margin: bool
    """Whether that is shown, of this point and of every dearer one."""
    chosen: bool


@dataclass
class Cascades(Recalibration):
    curve: list[CascadeRow] = field(default_factory=list)
    deferrals: list[DeferralRow] = field(default_factory=list)


def fit_cascades(
    evidence: Evidence,
    error_rate: float | None,
    progress: Callable[[int, int], None],
    *,
    is_ordered: bool,
) -> Cascades:
    """With `is_ordered`, the judges stand from the cheapest to the dearest."""
    evidence, found, name = as_maps_read(without_totals(evidence)), Cascades(), CASCADE
    while name in evidence.judges:
        name = f"({name})"
    fits = []
    for done, data in enumerate(evidence.by_criterion(), start=1):
        bench = Bench(evidence, data, is_ordered=is_ordered)
        if len(set(bench.units)) >= FEWEST_UNITS:
            fits.append(Fit(bench))
        else:
            found.notes.append(f"Too few labelled items or clusters for {data.criterion.name}.")
        progress(done, len(evidence.rubric.criteria))
    is_any_shown = any(fit.shown for fit in fits)
    for fit in fits:
        if error_rate is not None:
            point, deferral = with_a_person(fit.bench, fit.before_a_person(), error_rate)
            found.deferrals.append(deferral)
        elif fit.shown or is_any_shown:  # what is recommended holds nothing that is not shown
            point = fit.shown[0] if fit.shown else fit.alone
        else:
            point = fit.curve[-1] if fit.curve else fit.alone
        fit.add_to(found, name, point)
    if error_rate is None and not is_any_shown and any(fit.curve for fit in fits):
        found.notes.append("The most cautious cascade is saved all the same, and warns when used.")
    if guessed := [fit.bench.lineup.dear for fit in fits if fit.bench.lineup.basis == "guess"]:
        found.notes.append(
            "Prices do not tell the judges apart, so the best is taken for the dear one "
            f"({listed(sorted(set(guessed)))}). That is a guess. Give each judge a `price` or "
            "`cost_usd`, or name them with --judge, the dearest last."
        )
    return found


def _leaves_all_to_a_person(cascade: Cascade) -> bool:
    return cascade.person is not None and cascade.person.most_doubt == ALWAYS


class Fit:
    """One criterion's curve, beside its dear judge."""

    def __init__(self, bench: Bench) -> None:
        self.bench, self._data, self._dear = bench, bench.data, bench.lineup.dear
        self._constants = constants_for(bench.data)
        self.curve, self.alone = bench.curve(), bench.asking_all()
        # From the dearest down to the first that fails, so that trying many adds no false pass.
        self.shown = list(takewhile(self._keeps_up, reversed(self.curve)))[::-1]

    def before_a_person(self) -> list[Point]:
        """To ask every judge costs more than the dear one, but shows best where it is unsure."""
        return [*self.shown, self.alone, *map(self.bench.asking_all, self.bench.lineup.teams)]

    def add_to(self, found: Cascades, name: str, chosen: Point) -> None:
        criterion, cascade = self._data.criterion.name, chosen.rule.cascade
        points = [*self.curve, self.alone]
        points += [chosen] * all(each.held_out is not chosen.held_out for each in points)
        rows = [self.row(each, is_chosen=each.held_out is chosen.held_out) for each in points]
        (row,) = (each for each in rows if each["chosen"])
        found.curve += rows
        found.methods += (
            MethodRow(
                judge=name,
                criterion=criterion,
                raw_judge=self._dear,
                method=CASCADE,
                **self._contest(chosen, metric).figures(),
                cost_per_1000_usd=chosen.cost_per_1000_usd,
                escalated=chosen.escalated,
            )
            for metric in self._data.plan.reported
        )
        contest, helps = self._contest(chosen), row["within_margin"] and chosen.escalated < 1
        helps = helps and not _leaves_all_to_a_person(cascade)
        found.findings.append(
            MapFinding(
                judge=name,
                criterion=criterion,
                raw_judge=self._dear,
                method=CASCADE,
                **contest.figures(),
                gain=row["gain"],
                low=row["low"],
                high=row["high"],
                beats_constant=contest.beats_a_constant(),
                helps=helps,
                saved=CASCADE,
                members=list(cascade.members),
                cost_per_1000_usd=chosen.cost_per_1000_usd,
                finding=self._saving(row) if helps else self._why_not(chosen),
            )
        )
        saved = cascade.model_copy(update={"is_shown": row["within_margin"]})
        found.score_maps.setdefault(name, {})[criterion] = CascadeMap.of(saved)

    def _keeps_up(self, point: Point) -> bool:
        contest = self._contest(point)
        gain, is_enough = contest.gain(), contest.figures()["n"] >= self._data.settings.min_items
        if gain is None or not is_enough or gain.units < _FEWEST_UNITS_TO_RECOMMEND:
            return False
        return gain.low >= -self._margin and contest.beats_a_constant()

    @property
    def _margin(self) -> float:
        return margin_for(self.bench.metric, self._data.criterion, self._data.settings.margin)

    def _contest(self, point: Point, metric: Metric | None = None) -> Contest:
        raw, metric = self._data.answers[self._dear], metric or self.bench.metric
        return Contest(self._data, metric, raw, point.held_out, self._constants)

    def row(self, point: Point, *, is_chosen: bool) -> CascadeRow:
        contest, is_the_dear_judge = self._contest(point), point.rule.is_escalated.all()
        gain = None if is_the_dear_judge else contest.gain()
        is_shown = any(each.held_out is point.held_out for each in self.shown)
        return CascadeRow(
            criterion=self._data.criterion.name,
            cheap=list(point.rule.cascade.cheap),
            dear=self._dear,
            metric=self.bench.metric.name,
            escalated=point.escalated,
            cost_per_1000_usd=point.cost_per_1000_usd,
            value=contest.figures()["mapped"],
            gain=gain.value if gain else None,
            low=gain.low if gain else None,
            high=max(gain.high, self._at_best(point)) if gain else None,
            within_margin=is_shown or bool(is_the_dear_judge),
            chosen=is_chosen,
        )

    def _at_best(self, point: Point) -> float:
        """A fold gets a poor rule just when it holds the items that speak for the saved one.

        So the held-out gain errs downward, and the upper limit must reach the saved rule's own.
        """
        own = point.as_saved and self._contest(replace(point, held_out=point.as_saved)).gain()
        return own.high if own else -inf

    def _saving(self, row: CascadeRow) -> str:
        cost, in_full = row["cost_per_1000_usd"], self.alone.cost_per_1000_usd
        price = f" It costs {dollars(cost)} per 1,000 items, against {dollars(in_full)}."
        return (
            f"Ask {' and '.join(row['cheap'])} first, and {self._dear} on the "
            f"{percent(row['escalated'])} that this leaves unsure. Its {row['metric']} is shown to "
            f"be within {self._margin:g} of what {self._dear} gets alone."
            + price
            * bool(cost is not None and in_full)
        )

    def _why_not(self, chosen: Point) -> str:
        dear, cascade = self._dear, chosen.rule.cascade
        if _leaves_all_to_a_person(cascade):
            return "Ask a person."
        if cascade.person and cascade.cheap:
            return (
                f"Ask {listed(cascade.members)} about everything. The verdicts are those of {dear}."
            )
        if cascade.person or not self.bench.lineup.teams:
            return f"Ask {dear} alone" + (
                "." if self.bench.lineup.teams else ": no judge is cheaper."
            )
        if not self.curve:
            return f"Ask {dear} alone: the others are unsure too often to save a tenth of its cost."
        if (units := len(set(self.bench.units))) < _FEWEST_UNITS_TO_RECOMMEND:
            return (
                f"Ask {dear} alone. It takes {_FEWEST_UNITS_TO_RECOMMEND} labelled items or "
                f"clusters to show that a cascade keeps up, and there are {units}."
            )
        row = self.row(self.curve[-1], is_chosen=False)
        if not self._contest(self.alone).beats_a_constant():
            return f"No cascade is worth having: {dear} is not shown to beat a constant answer."
        return (
            f"Ask {dear} alone. Even with {percent(row['escalated'])} sent to it, a cascade's "
            f"{row['metric']} may differ from its own by {number(row['low'], signed=True)}, and "
            f"the margin is {self._margin:g}."
        )
