"""A Python function as a judge."""

import asyncio
import dis
import hashlib
import inspect
import json
import re
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import asdict, is_dataclass
from datetime import date, timedelta
from enum import Enum
from functools import cached_property, partial
from numbers import Number
from pathlib import Path, PurePath
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from judgelab.model.calls import Reply, Request, Task
from judgelab.model.hashing import hash_file, hash_json
from judgelab.model.judgment import Judgment, Status
from judgelab.model.rubric import Criterion, Scale
from judgelab.sdk.judges import CallingJudge, JudgeFunction

_QUICK_S = 0.001
_QUICK_CALLS_TO_TRUST = 20
_SIMPLE = (str, int, float, bool, type(None))
_SPELLED_BY_REPR = (*_SIMPLE, bytes, Number, range, slice, PurePath, date, timedelta)
_INSTALLED = re.compile(r"(site|dist)-packages")
_DEEPEST = 100
_UNSET = object()

_Place = tuple[int, str]
"""A variable: the id of what holds it, and its name there."""

_left_by_calls: dict[_Place, tuple[str, str, object]] = {}
"""A variable's digest as a judge's calls left it and as they found it, and its holder, which is
kept so that its id is not reused."""


class FunctionJudge(CallingJudge):
    def __init__(self, function: JudgeFunction) -> None:
        self._function = function
        self._makeup = _Makeup(function)
        self._criteria: dict[str, Criterion] = {}
        self._digests: dict[int, tuple[Criterion, str]] = {}
        self._is_async = inspect.iscoroutinefunction(function)
        self._quick_calls = 0

    def prepare(self, task: Task) -> Request:
        criteria = [self._digest(criterion) for criterion in task.criteria]
        return {"source": self._makeup.digest, "criteria": criteria, "item": dict(task.fields)}

    async def call(self, request: Request) -> Reply:
        answers = [
            _as_data(await self._ask(request["item"], self._criteria[digest]))
            for digest in request["criteria"]
        ]
        return Reply(text=json.dumps(answers, default=float))

    def parse(self, reply: Reply, criteria: Sequence[Criterion]) -> Sequence[Judgment]:
        return [_judgment(*pair) for pair in zip(json.loads(reply.text), criteria, strict=True)]

    async def close(self) -> None:
        _Makeup(self._function, before_calls=self._makeup)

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
        return await answer if inspect.isawaitable(answer) else answer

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


def _judgment(answer: object, criterion: Criterion) -> Judgment:
    if isinstance(answer, list):
        return Judgment(Status(answer[0]), *answer[1:])
    if answer is None:
        return Judgment(Status.REFUSED, reasoning="The function returned None.")
    if isinstance(answer, bool) and criterion.scale is Scale.BINARY:
        return Judgment(Status.OK, criterion.score_of(str(answer)) or criterion.levels[answer])
    return Judgment(Status.OK, str(answer))


class _Makeup:
    """A digest of a function and of all that it refers to, the same in every process.

    A change that a judge's own calls made, as to a counter or a log, does not count. To note
    those, take the makeup again after the calls, and give it the one from before them.
    """

    def __init__(self, function: object, before_calls: "_Makeup | None" = None) -> None:
        self._home = _package_of(function)
        self._before = before_calls._variables if before_calls else {}
        self._variables: dict[_Place, tuple[str, object]] = {}
        self._walked: dict[int, tuple[str, object]] = {}
        self._depth = 0
        self.digest = hash_json(self._variable(function, "judge", function))

    def _variable(self, holder: object, name: str, value: object) -> str:
        place, digest = (id(holder), name), self._of(value)
        left, found, _ = _left_by_calls.get(place, ("", "", None))
        counted = found if digest == left else digest
        if place in self._before and counted != self._before[place][0]:
            counted = self._before[place][0]
            _left_by_calls[place] = digest, counted, holder
        self._variables[place] = counted, holder
        return f"{name}={counted}"

    def _of(self, value: object) -> str:
        if isinstance(value, _SPELLED_BY_REPR):
            return repr(value)
        if id(value) not in self._walked and self._depth < _DEEPEST:
            self._walked[id(value)] = "a cycle", value  # held, so that its id is not reused
            self._depth += 1
            digest = hash_json([type(value).__qualname__, *self._parts(value)])
            self._depth -= 1
            self._walked[id(value)] = digest, value
        return self._walked.get(id(value), ("too deep",))[0]

    def _parts(self, value: Any) -> Sequence[str]:
        if isinstance(value, set | frozenset):
            return sorted(map(self._of, list(value)))
        if isinstance(value, FunctionType) and self._is_own(value.__globals__.get("__name__")):
            return self._function(value)
        if isinstance(value, type) and self._is_own(value.__module__):
            return self._class(value)
        if (contents := _contents(value)) is not None:
            return [self._of(each) for each in (type(value), *contents)]
        if self._is_own(type(value).__module__) or _is_record(value):
            return [self._of(type(value)), self._variable(value, "", self._attributes(value))]
        # Of a library's object only the name: its insides differ from one process to the next.
        named = isinstance(value, type | ModuleType) or inspect.isroutine(value)
        wrapped = inspect.getattr_static(value, "__wrapped__", None)
        return [str(getattr(value, "__name__", "")) if named else "", self._of(wrapped)]

    def _function(self, function: FunctionType) -> list[str]:
        code, scope = function.__code__, function.__globals__
        steps = list(_instructions(code))
        read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        cells = zip(function.__closure__ or (), code.co_freevars, strict=True)
        variables: list[tuple[object, str, object]]
        variables = [(scope, name, scope.get(name, _UNSET)) for name in sorted(read)]
        variables += [(cell, name, _enclosed(cell)) for cell, name in cells]
        variables += [(function, "defaults", [function.__defaults__, function.__kwdefaults__])]
        variables += [(function, "attributes", vars(function))]
        attributes = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
        # The file too, as it also shows how objects that cannot be looked into were made.
        path = Path(code.co_filename)
        return [
            hash_file(path) if path.is_file() else "",
            self._of(code),
            *(self._variable(*each) for each in variables),
            *self._through_modules([value for *_, value in variables], sorted(attributes)),
        ]

    def _through_modules(self, values: Sequence[object], names: Sequence[str]) -> Iterator[str]:
        """What is read as `settings.THRESHOLD`, or further down a package."""
        queue, seen = deque(values), set()
        while queue:
            module = queue.popleft()
            if isinstance(module, ModuleType) and module not in seen:
                seen.add(module)
                scope = vars(module) if self._is_own(module.__name__) else {}
                for name in (name for name in names if name in scope):
                    queue.append(scope[name])
                    yield self._variable(scope, name, scope[name])

    def _class(self, kind: type) -> list[str]:
        members = [
            self._variable(kind, name, member)
            for name, member in list(vars(kind).items())
            if not name.startswith("__") or isinstance(member, FunctionType)
        ]
        # A docstring may be a prompt, but the one that a dataclass gets can hold addresses.
        said = None if is_dataclass(kind) else kind.__doc__
        return [kind.__qualname__, self._of(said), self._of(kind.__bases__), *members]

    def _attributes(self, value: object) -> list[str]:
        slots = {
            name: getattr(value, name, _UNSET)
            for kind in type(value).__mro__
            for name, member in vars(kind).items()
            if isinstance(member, MemberDescriptorType) and not name.startswith("__")
        }
        held = {**slots, **getattr(value, "__dict__", {})}
        return [self._variable(value, name, held[name]) for name in held]

    def _is_own(self, module: str | None) -> bool:
        """Whether it is the user's code, and not a library."""
        package = (module or "").partition(".")[0]
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        comes_with_us = package in sys.stdlib_module_names or package == "judgelab"
        return package == self._home or not (comes_with_us or _INSTALLED.search(file))


def _package_of(function: Any) -> str:
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _package_of(function.func)
    return str(getattr(function, "__module__", "")).partition(".")[0]


def _contents(value: Any) -> Sequence[object] | None:
    """What makes up a container or a wrapper. None for anything else."""
    match value:
        case list() | tuple() | deque():
            return list(value)
        case dict() | MappingProxyType():
            return [each for pair in list(value.items()) for each in pair]
        case np.ndarray() | np.generic():
            plain = value.dtype.kind not in "OT"
            cells = hashlib.sha256(value.tobytes()).hexdigest() if plain else value.tolist()
            return [str(value.dtype), value.shape, cells]
        case re.Pattern():
            return [value.pattern, value.flags]
        case Enum():
            return [value.name, value.value]
    return _frame_contents(value) or _callable_contents(value)


def _frame_contents(value: Any) -> Sequence[object] | None:
    """Known by name, as pandas may be absent and polars is slow to import."""
    match str(type(value).__module__).partition(".")[0], type(value).__name__:
        case "pandas", "DataFrame" | "Series":
            return [value.to_csv()]
        case "polars", "DataFrame":
            return value.get_columns() or None
        case "polars", "Series":
            return [value.name, value.to_list()]
    return None


def _callable_contents(value: Any) -> Sequence[object] | None:
    match value:
        case CodeType():  # without its file and lines, which change when a cell is run again
            names = [value.co_names, value.co_varnames, value.co_freevars]
            return [value.co_code, value.co_exceptiontable, value.co_consts, *names]
        case partial():
            return [value.func, value.args, value.keywords]
        case MethodType():
            return [value.__func__, value.__self__]
        case BuiltinMethodType():  # such as a dict's `get`
            return [value.__name__, value.__self__]
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget]
        case cached_property():
            return [value.func]
    return None


def _is_record(value: object) -> bool:
    return isinstance(value, SimpleNamespace) or is_dataclass(type(value))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _enclosed(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # not yet assigned
        return _UNSET
