"""A study, and all that can be asked of it."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from judgelab.api.defaults import LOG, STORE, AnyPath, store_at
from judgelab.api.outcomes import Comparison, Gate, Interrupted, Outcome, Run
from judgelab.api.parts import Parts
from judgelab.config.definition import Definition
from judgelab.store.database import Store
from judgelab.workflows.agreement import rater_agreement
from judgelab.workflows.check import check_study
from judgelab.workflows.compare import compare_judges
from judgelab.workflows.gate import GateRequest, gate_judge
from judgelab.workflows.observer import Observer
from judgelab.workflows.origin import Origin
from judgelab.workflows.run import preview_study, run_study
from judgelab.workflows.scoring.event_loop import awaited

T = TypeVar("T", bound=Outcome)


class Study:
    """Takes the keys of a study file.

    Wherever a file may stand, so may a polars or pandas frame. The rubric may be a mapping, a judge
    a function or a frame of judgments, and a metric or consensus rule the SDK's object. Nothing is
    read until a method is called, and then every problem comes in one `InputError`.
    """

    def __init__(self, *, store: AnyPath = STORE, observer: Observer = LOG, **keys: Any) -> None:
        self._store_path, self._observer = store, observer
        self._file: Path | None = None
        self._keys = keys
        self._more_judges: tuple[Any, ...] = ()

    @classmethod
    def load(
        cls, path: AnyPath, *, store: AnyPath = STORE, observer: Observer = LOG, **keys: Any
    ) -> Self:
        """From a study file, which is read again on each use. `keys` replace the file's own."""
        study = cls(store=store, observer=observer, **keys)
        study._file = Path(path)
        return study

    def with_judges(self, *judges: Any) -> Self:
        """A study with these judges too."""
        study = copy(self)
        study._more_judges += judges
        return study

    def check(self) -> Outcome:
        """What was understood. Makes no call."""
        return Outcome(check_study(self._origin(), self._store, self._observer))

    def dry_run(self) -> Outcome:
        """The calls that a run would make, and their likely cost."""
        return Outcome(preview_study(self._origin(), self._store, self._observer))

    def agreement(self) -> Outcome:
        """The raters alone."""
        return Outcome(rater_agreement(self._origin(), self._store, self._observer))

    def run(self, out: AnyPath | None = None, *, text: bool = True) -> Run:
        """Scores what is not cached, and writes its files to `out` or a new folder in `runs/`.

        `text=False` leaves the items' text, raters' notes and judges' reasoning out of the files.
        """
        folder = None if out is None else Path(out)
        result, folder = run_study(self._origin(), self._store, folder, self._observer, text=text)
        return _unless_interrupted(Run(result, self._observer, folder))

    async def run_async(self, out: AnyPath | None = None, *, text: bool = True) -> Run:
        return await awaited(partial(self.run, out, text=text))

    def compare(self, a: str, b: str) -> Comparison:
        """The paired A/B test. No other judge is called."""
        document = compare_judges(self._origin(), a, b, self._store, self._observer)
        return _unless_interrupted(Comparison(document))

    async def compare_async(self, a: str, b: str) -> Comparison:
        return await awaited(partial(self.compare, a, b))

    def gate(
        self,
        judge: str,
        *,
        threshold: float | None = None,
        stratum_threshold: float | None = None,
        no_worse_than: str | None = None,
        past_run: str | None = None,
        margin: float | None = None,
        metric: str | None = None,
        criteria: Sequence[str] = (),
    ) -> Gate:
        """With no limit, the judge must earn the verdict `use`. The outcome is true for a pass."""
        request = GateRequest(
            judge=judge,
            threshold=threshold,
            stratum_threshold=stratum_threshold,
            rival=no_worse_than,
            past_run=past_run,
            margin=margin,
            metric=metric,
            criteria=(criteria,) if isinstance(criteria, str) else tuple(criteria),
        )
        document = gate_judge(self._origin(), request, self._store, self._observer)
        return _unless_interrupted(Gate(document))

    @property
    def _store(self) -> Store:
        """A new one for each use, as several may go on at once."""
        return store_at(self._store_path, self._observer)

    def _origin(self) -> Origin:
        built = Origin(study=Definition("the study", {}), folder=Path(), default_name="study")
        origin, parts = Origin.of(self._file or built), Parts()
        if not (self._keys or self._more_judges):
            return origin
        keys = {**origin.study.data, **parts.named(self._keys)}
        if isinstance(judges := keys.get("judges") or [], list):
            keys["judges"] = judges + parts.named({"judges": self._more_judges})["judges"]
        study = Definition(origin.study.name, keys, origin.study.path)
        return parts.origin(study, origin.folder, origin.default_name)


def _unless_interrupted(outcome: T) -> T:
    if outcome.document["interrupted"]:
        raise Interrupted(outcome)
    return outcome
