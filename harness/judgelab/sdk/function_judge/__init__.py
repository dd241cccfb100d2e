"""A Python function as a judge."""

import asyncio
import inspect
import json
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from copy import copy
from dataclasses import asdict
from functools import lru_cache, partial
from typing import Any, Self

from judgelab.model.calls import Reply, Request, Task
from judgelab.model.hashing import hash_json
from judgelab.model.judgment import Judgment, Status
from judgelab.model.rubric import Criterion, Scale
from judgelab.sdk.function_judge.former_makeup import FormerMakeup
from judgelab.sdk.function_judge.makeup import Makeup
from judgelab.sdk.judges import CallingJudge, JudgeFunction

HOW_TO_RENEW = "give JudgeType.from_function a new `version`"

_QUICK_S = 0.001
_QUICK_CALLS_TO_TRUST = 20
_SIMPLE = (str, int, float, bool, type(None))
_ENCODER = json.JSONEncoder(default=float, check_circular=False)


class FunctionJudge(CallingJudge):
    is_a_function = True

    def __init__(self, function: JudgeFunction) -> None:
        self._function = function
        self.former_makeup = FormerMakeup(function)
        self.makeup = Makeup(function)
        self._source = self.makeup.digest
        self._criteria: dict[str, Criterion] = {}
        self._digests: dict[int, tuple[Criterion, str]] = {}
        self._is_async = inspect.iscoroutinefunction(function)
        self._has_waited = self._is_async
        self._quick_calls = 0

    def prepare(self, task: Task) -> Request:
        criteria = list(map(self._digest, task.criteria))
        return {"source": self._source, "criteria": criteria, "item": dict(task.fields)}

    async def call(self, request: Request) -> Reply:
        answers = []
        for digest in request["criteria"]:
            answer = await self._ask(request["item"], self._criteria[digest])
            if len(request["criteria"]) == 1 and type(answer) in _SIMPLE:
                return _usual_reply(answer)
            answers.append(_as_data(answer))
        return _reply(*answers)

    def parse(self, reply: Reply, criteria: Sequence[Criterion]) -> Sequence[Judgment]:
        return [_judgment(*pair) for pair in zip(json.loads(reply.text), criteria, strict=True)]

    async def close(self) -> None:
        FormerMakeup(self._function, before_calls=self.former_makeup)
        Makeup(self._function, before_calls=self.makeup)

    def answers_at_once(self, request: Request) -> bool:
        """Whether the call will hold the event loop to its end, so that no time-out could act."""
        is_quick = self._quick_calls >= _QUICK_CALLS_TO_TRUST
        return is_quick and not self._has_waited and len(request["criteria"]) == 1

    def known_as(self, former_digest: str) -> Self:
        """The same judge, with the requests that it made under an earlier digest."""
        former = copy(self)
        former._source = former_digest
        return former

    def _digest(self, criterion: Criterion) -> str:
        if id(criterion) not in self._digests:
            # Only what is set, so that a new field of Criterion leaves old keys as they are.
            digest = hash_json({name: each for name, each in asdict(criterion).items() if each})
            self._digests[id(criterion)] = criterion, digest  # held, so its id is not reused
            self._criteria[digest] = criterion
        return self._digests[id(criterion)][1]

    async def _ask(self, item: Mapping[str, Any], criterion: Criterion) -> object:
        # A function that blocks needs a thread, which costs more than a quick one's whole call.
        if self._is_async or self._quick_calls >= _QUICK_CALLS_TO_TRUST:
            answer = self._timed(item, criterion)
        else:
            answer = await _in_thread(partial(self._timed, item, criterion))
        if isinstance(answer, _SIMPLE) or not inspect.isawaitable(answer):
            return answer
        self._has_waited = True
        return await answer

    def _timed(self, item: Mapping[str, Any], criterion: Criterion) -> object:
        started = time.perf_counter()
        try:
            return self._function(item, criterion)
        finally:
            was_quick = time.perf_counter() - started < _QUICK_S
            self._quick_calls = self._quick_calls + 1 if was_quick else 0


async def _in_thread(work: Callable[[], object]) -> object:
    """Not in a pool, where a function that hangs would keep the process from ending."""
    future: Future[object] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except (StopIteration, SystemExit) as error:  # which asyncio cannot pass on
                future.set_exception(RuntimeError(repr(error)))
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def _as_data(answer: object) -> object:
    if isinstance(answer, Judgment):
        shares = answer.probabilities and {str(k): v for k, v in answer.probabilities.items()}
        score = answer.score if answer.score is None else str(answer.score)
        return [answer.status, score, answer.expected, shares, answer.reasoning]
    if callable(as_python := getattr(answer, "item", None)):  # a numpy or torch scalar
        answer = as_python()
    if not isinstance(answer, _SIMPLE):
        raise TypeError(f"returned a {type(answer).__name__}. Return a score, or a Judgment.")
    return answer


def _reply(*answers: object) -> Reply:
    return Reply(text=_ENCODER.encode(answers))


_usual_reply = lru_cache(typed=True)(_reply)  # a function gives the same few scores over and over


def _judgment(answer: object, criterion: Criterion) -> Judgment:
    if isinstance(answer, list):
        return Judgment(Status(answer[0]), *answer[1:])
    if answer is None:
        return Judgment(Status.REFUSED, reasoning="The function returned None.")
    if isinstance(answer, bool) and criterion.scale is Scale.BINARY:
        return Judgment(Status.OK, criterion.score_of(str(answer)) or criterion.levels[answer])
    return Judgment(Status.OK, str(answer))
