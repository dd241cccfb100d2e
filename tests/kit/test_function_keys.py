"""A function judge is asked again when what it refers to changes, and only then."""

import os
import subprocess
import sys
from itertools import count

import pytest

from judgelab.sdk import JudgeType, Task
from judgelab.sdk.function_judge import FunctionJudge
from tests.live.jobs import QUALITY, Lab, column

PRELUDE = """
import dataclasses, enum, functools, json, logging, re, types
import numpy as np
"""
ASKS = "\ndef judge(item, criterion): return "
# A cell with a blank, into which the tests put 2 or 3.
CELLS = {
    "constant": "LEVEL = %d" + ASKS + "LEVEL",
    "body": ASKS + "%d",
    "dict": "TABLE = {'a': [(%d,)]}" + ASKS + "TABLE['a'][0][0]",
    "set": "WORDS = {'one', 'two', 'three', %d}" + ASKS + "2 in WORDS",
    "comprehension": "LEVEL = %d" + ASKS + "max([LEVEL for _ in 'a'])",
    "default": "def judge(item, criterion, level=%d): return level",
    "keyword default": "def judge(item, criterion, *, levels=[%d]): return levels[0]",
    "closure": "judge = (lambda levels: lambda item, criterion: levels[0])([%d])",
    "keyword": "judge = functools.partial(lambda i, c, levels: levels[0], levels=[%d])",
    "helper": "def helper(): return %d" + ASKS + "helper()",
    "helper's global": "LEVEL = %d\ndef helper(): return LEVEL" + ASKS + "helper()",
    "cached helper": "@functools.cache\ndef helper(): return %d" + ASKS + "helper()",
    "helpers in a dict": "RULES = {'a': lambda: %d}" + ASKS + "RULES['a']()",
    "recursion": "def a(n): return b(n) if n else %d\ndef b(n): return a(n - 1)" + ASKS + "a(2)",
    "list in itself": "LOOP = [%d]; LOOP.append(LOOP)" + ASKS + "LOOP[0]",
    "pattern": "WORD = re.compile('%d')" + ASKS + "WORD.pattern",
    "method of a dict": "find = {'a': %d}.get" + ASKS + "find('a')",
    "array": "LEVELS = np.arange(5000); LEVELS[2500] = %d" + ASKS + "LEVELS[2500]",
    "numpy scalar": "LEVEL = np.int64(%d)" + ASKS + "LEVEL",
    "polars": "import polars as pl; T = pl.DataFrame({'a': [[%d]]})" + ASKS + "T['a'][0][0]",
    "docstring": "class Ask: 'Say %d.'" + ASKS + "Ask.__doc__[4]",
    "pydantic": "import pydantic\nclass S(pydantic.BaseModel): level: int\nSET = S(level=%d)"
    + ASKS
    + "SET.level",
    "namespace": "SET = types.SimpleNamespace(level=%d)" + ASKS + "SET.level",
    "dataclass": "S = dataclasses.make_dataclass('S', ['level'], slots=True, namespace="
    "{'__module__': __name__}); SET = S(%d)" + ASKS + "SET.level",
    "enum": "class Level(enum.Enum): A = %d" + ASKS + "Level.A.value",
    "class": "class Rule:\n @property\n def level(self): return %d" + ASKS + "Rule().level",
    "callable object": "class J:\n def __call__(self, i, c): return self.levels[0]\n"
    "judge = J(); judge.levels = [%d]",
    "method": "class J:\n def ask(self, i, c): return self.other()\n def other(self): return %d\n"
    "judge = J().ask",
    "module": "mine = types.ModuleType('mine'); mine.LEVEL = %d" + ASKS + "mine.LEVEL",
}
TALLIES = {
    "count": "N = 0\ndef note(): global N; N += 1",
    "list": "LOG = []\ndef note(): LOG.append(object())",
    "dict": "SEEN = {}\ndef note(): SEEN[len(SEEN)] = 1",
    "attribute": "class T: pass\nTALLY = T()\ndef note(): TALLY.n = getattr(TALLY, 'n', 0) + 1",
    "closure": "note = (lambda log: lambda: log.append(1))([])",
    "made on first use": "def note():\n global CLIENT\n CLIENT = object()\n return CLIENT",
}


class Notebook:
    """As in IPython, each cell that is run gets a new name, and has no file."""

    _numbers = count()

    def __init__(self):
        self.names = {"__name__": "__main__"}
        self.run(PRELUDE)

    def run(self, cell):
        exec(compile(cell, f"<cell {next(self._numbers)}>", "exec"), self.names)
        return self

    @property
    def key(self):
        task = Task(item_id="i", fields={}, criteria=(QUALITY,))
        return FunctionJudge(self.names["judge"]).prepare(task)

    def judged(self, lab):
        entry = {"type": JudgeType.from_function(self.names["judge"], name="own")}
        scored = lab.score(entry, items=2, concurrency=1)
        return scored.calls.made, column(scored, "score")[0]


@pytest.fixture
def notebook(monkeypatch):
    monkeypatch.delattr(sys.modules["__main__"], "__file__", raising=False)
    return Notebook()


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    with lab.store.transaction():
        yield lab


@pytest.mark.parametrize("cell", CELLS.values(), ids=CELLS)
def test_the_key_follows_a_change_and_not_a_cell_that_is_run_again(notebook, cell):
    first = notebook.run(cell % 2).key
    assert notebook.run("\n\n# again\n" + cell % 2).key == first
    assert notebook.run(cell % 3).key != first


def test_the_key_follows_a_pandas_frame(notebook):
    cell = "import pandas as pd; T = pd.DataFrame({'a': [%d]})" + ASKS + "T.a[0]"
    assert notebook.run(cell % 2).key == notebook.run(cell % 2).key != notebook.run(cell % 3).key


def test_names_that_the_function_does_not_read_are_not_in_the_key(notebook):
    first = notebook.run("text = 1" + ASKS + "item.text").key
    assert notebook.run("text = 2; other = 3").key == first


@pytest.mark.parametrize("tally", TALLIES.values(), ids=TALLIES)
def test_a_judge_that_notes_its_calls_pays_only_for_real_changes(notebook, lab, tally):
    notebook.run(tally + "\ndef judge(item, criterion):\n note()\n return LEVEL")
    runs = [notebook.run(f"LEVEL = {level}").judged(lab) for level in (2, 2, 3, 3, 2)]
    assert runs == [(2, "2"), (0, "2"), (2, "3"), (0, "3"), (0, "2")]


def test_a_setting_kept_beside_a_count_still_counts(notebook, lab):
    notebook.run("S = {'level': 2, 'n': 0}\ndef judge(i, c):\n S['n'] += 1\n return S['level']")
    assert [notebook.judged(lab), notebook.judged(lab)] == [(2, "2"), (0, "2")]
    assert notebook.run("S['level'] = 3").judged(lab) == (2, "3")


def test_a_chain_too_long_to_follow_is_no_error(notebook):
    notebook.run("CHAIN = None\nfor _ in range(5000): CHAIN = [CHAIN]" + ASKS + "len(CHAIN)")
    assert notebook.key == notebook.key


def test_keys_are_the_same_in_every_process():
    objects = "LOG = logging.getLogger('x'); THING = object(); RANDOM = np.random.default_rng()"
    cells = [cell % 2 for cell in CELLS.values()]
    cells.append(objects + ASKS + "[LOG, THING, RANDOM, json.loads, item in {'a', 'b', 'c'}]")
    script = f"""{PRELUDE}
from judgelab.sdk import Task
from judgelab.sdk.function_judge import FunctionJudge
for cell in {cells!r}:
    exec(cell)
    print(FunctionJudge(judge).prepare(Task(item_id="i", fields={{}}, criteria=())))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}, text=True
        ).splitlines()
        for seed in "12"
    )
    assert first == second
    assert len(set(first)) == len(cells)
