"""Work that every command repeats, and that only the tests about it need to see repeated."""

import gzip
import re
import shutil
from base64 import b64encode
from contextlib import ExitStack, chdir, suppress
from functools import cache, lru_cache
from pathlib import Path

import duckdb
import pytest

from judgelab.registry import discovery
from judgelab.store import attaching
from judgelab.store.database import Store
from judgelab_plugins.reports import page
from tests.support.studies import as_json

_ONE_PROCESS = {"api", "cli", "jobs", "judges", "leaderboard", "measuring", "plugins", "study"}
"""The folders in which a store stays open unless a test says otherwise."""

_remembered_manager_of = lru_cache(maxsize=32)(discovery.manager_of)
_NO_PLOTLY = b64encode(gzip.compress(b"Plotly = { react() {} };")).decode()


def pytest_configure(config):
    config.addinivalue_line("markers", "store_stays_open(stays): between the test's commands")


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    with (store := Store(tmp_path_factory.mktemp("empty") / "store.duckdb")).transaction():
        pass
    return store.path.read_bytes()


@pytest.fixture(autouse=True)
def new_stores_are_copies(request, monkeypatch, empty_store):
    """Making one takes 40 ms. The store's own tests, and subprocesses, still make theirs."""
    attached = attaching._attached

    def attached_copy(path):
        with suppress(FileExistsError), Path(path).open("xb") as file:
            file.write(empty_store)
        return attached(path)

    if request.path.parent.name != "store":
        monkeypatch.setattr(attaching, "_attached", attached_copy)


@pytest.fixture(autouse=True)
def the_first_store_stays_open(request, monkeypatch):
    """As if another thread were using it. Closing and opening it is a fifth of a small command.

    A test that gives the file to another process or to DuckDB needs `store_stays_open(False)`.
    """
    marker = request.node.get_closest_marker("store_stays_open")
    open_file = attaching.File.open

    def open_and_hold(file):
        open_file(file)
        monkeypatch.setattr(attaching.File, "open", open_file)
        file.open()
        ending.callback(_discard, file)

    with ExitStack() as ending:
        is_usual = request.path.parent.name in _ONE_PROCESS or "lab" in request.fixturenames
        if marker.args[0] if marker else is_usual:
            monkeypatch.setattr(attaching.File, "open", open_and_hold)
        yield


def _discard(file):
    """Closes it without writing its log into it. A store that is read later replays that."""
    instance = file._instance
    instance.execute("PRAGMA disable_checkpoint_on_shutdown")
    file.close()
    with suppress(duckdb.ConnectionException):
        instance.execute("PRAGMA enable_checkpoint_on_shutdown")


@pytest.fixture(autouse=True)
def plugins_are_inspected_once(request, monkeypatch):
    """Their hooks are still called for each command."""
    if request.path.parent.name not in ("registry", "testing"):
        monkeypatch.setattr(discovery, "manager_of", _remembered_manager_of)


@pytest.fixture
def without_plotly(monkeypatch):
    """A report is whole but for the library, which is 2 MB to write and over a second to load."""
    monkeypatch.setitem(page._templates().globals, "plotly", _NO_PLOTLY)


@pytest.fixture(autouse=True)
def reports_that_nobody_opens_are_small(request, monkeypatch):
    if request.path.parent.name in ("cli", "manual", "plugins"):
        return
    request.getfixturevalue("without_plotly")
    if not _may_read_the_page(request.path):
        monkeypatch.setattr(page, "page", lambda _: "")


@cache
def _may_read_the_page(module):
    """By its name, among all the files of a folder, or as one of the reports."""
    return re.search(r"html|glob|iterdir|reports|check\(", module.read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def copy_the_demo(tmp_path_factory):
    """Leaves in the working folder what `judgelab demo` would."""
    with chdir(folder := tmp_path_factory.mktemp("demo")):
        as_json("demo")
    return lambda: shutil.copytree(folder, ".", dirs_exist_ok=True)
