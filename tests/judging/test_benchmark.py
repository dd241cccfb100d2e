"""The benchmark of calls runs outside the tests, and so could fall behind the engine unseen."""

import json

from benchmarks.calls.workload import write_bodies, write_study
from tests.support.server import completion
from tests.support.studies import as_json


def test_its_baselines_get_the_engines_own_prompts(tmp_path, server):
    server.answer = lambda _: completion("Score: 3")
    study = write_study(tmp_path, "endpoint", server.url, 3, 1)
    bodies = json.loads(write_bodies(study).read_text())
    as_json("run", study, "--store", tmp_path / "store.duckdb", "--out", tmp_path / "out")
    assert len(bodies) == 3 and [seen.body for seen in server.seen] == bodies
