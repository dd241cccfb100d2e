"""One workload for every client: a study, and the very requests that judgelab makes of it."""

import json
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from judgelab.judging.tasks import Tasks, Workload
from judgelab.model.observer import Observer
from judgelab.store.database import Store
from judgelab.study.loading import open_study

_LABELLED = 200
_RUBRIC = {
    "name": "benchmark",
    "criteria": {
        "accuracy": {
            "question": "Does every stated fact match the policy?",
            "scale": "ordinal",
            "levels": {level: f"It matches the policy to degree {level}." for level in "12345"},
        }
    },
}
_PLUGIN = """
from judgelab.sdk import JudgeType, hookimpl

@hookimpl
def judgelab_judges():
    return [JudgeType.from_function(lambda item, _: len(item["answer"]) % 5 + 1, name="function")]
"""


def write_study(parent, kind, url, calls, in_flight):
    folder = Path(mkdtemp(dir=parent))
    ids = [f"{number:07}" for number in range(calls)]
    answers = [f"Order {each}: " + "a refund takes five working days. " * 20 for each in ids]
    pl.DataFrame({"item_id": ids, "answer": answers}).write_parquet(folder / "items.parquet")
    labels = [f"{each},ann,accuracy,{int(each) % 5 + 1}\n" for each in ids[:_LABELLED]]
    (folder / "labels.csv").write_text("item_id,rater,criterion,score\n" + "".join(labels))
    (folder / "rubric.yaml").write_text(json.dumps(_RUBRIC))
    (folder / "plugin.py").write_text(_PLUGIN)
    remote = {"model": "openai/gpt-4o-mini", "api_base": url} if url else {}
    study = {
        "items": "items.parquet",
        "labels": "labels.csv",
        "rubric": "rubric.yaml",
        "plugins": ["plugin.py"],
        "concurrency": in_flight,
        "judges": [{"type": kind, **remote}],
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    return folder / "study.yaml"


def job_of(study, store):
    opened = open_study(study, store, Observer())
    setting = opened.dataset
    return Workload(
        judges=opened.roster.live,
        items=setting.items,
        rubric=setting.rubric,
        concurrency=setting.settings.concurrency,
    )


def write_bodies(study):
    workload = job_of(study, Store(study.with_name("bodies.duckdb")))
    [live] = workload.judges
    tasks = Tasks(live, workload)
    requests = map(live.judge.prepare, tasks.build(pl.int_range(len(tasks), eager=True)))
    path = study.with_name("bodies.json")
    path.write_text(json.dumps([request["body"] for request in requests]))
    return path
