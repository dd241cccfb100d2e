"""The `sample` command."""

from collections import Counter

import numpy as np
import pytest

from judgelab.jobs.sample import DrawRequest, draw_sample
from judgelab.model.observer import Observer
from judgelab.store.database import Store
from judgelab.study.loading import StudyDefinition
from tests.support.studies import as_json, judgelab, read_csv

FIELDS = {
    "kind": ["rare"] * 10 + ["usual"] * 50,
    "day": [f"2026-0{1 + index % 3}-1{index % 7}" for index in range(60)],
    "confidence": [index / 60 for index in range(60)],
}


@pytest.fixture
def unlabelled(project):
    judges = {"a": [1] * 5 + [4] * 55, "b": [1] * 5 + [4] * 50 + [1] * 5}
    return project.scores({"r": [3] * 60}, judges, fields=FIELDS, strata=["kind"], labels=[])


def sample(project, arguments, to="sample.csv"):
    as_json("sample", project.study, "--to", to, *arguments.split())
    return read_csv(to)


def numbers(rows):
    return {int(row["item_id"][1:]) for row in rows}


@pytest.mark.parametrize("method", ["random", "stratified", "mixed"])
def test_a_seed_decides_the_sample_of_a_study_without_labels(unlabelled, method):
    one, same, other = (
        sample(unlabelled, f"--size 20 --method {method} --seed {s}") for s in (1, 1, 2)
    )
    assert one == same != other
    assert list(one[0]) == ["item_id", "arm", "probability"] and len(numbers(one)) == 20


@pytest.mark.parametrize(
    ("arguments", "hardest"),
    [
        ("", range(5)),
        ("--by disagreement", range(55, 60)),
        ("--by confidence", range(5)),
        ("--by confidence --highest", range(55, 60)),
    ],
)
def test_what_counts_as_hard(unlabelled, arguments, hardest):
    assert numbers(sample(unlabelled, f"--size 5 --method hard {arguments}")) == set(hardest)


def test_a_month_of_items_that_have_no_label_yet(project):
    project.scores({"r": [3] * 30 + [None] * 30}, fields=FIELDS)
    rows = sample(project, "--size 5 --within day=2026-02 --unlabelled")
    assert numbers(rows) < set(range(31, 60, 3))
    assert {row["probability"] for row in rows} == {"0.5"}


def test_two_random_draws_are_one_larger_one(unlabelled):
    first = sample(unlabelled, "--size 6")
    both = sample(unlabelled, "--size 15 --top-up sample.csv")
    assert numbers(first) < numbers(both) and len(both) == 15
    assert [float(row["probability"]) for row in both] == pytest.approx([0.25] * 15)


def test_the_weights_of_a_topped_up_sample_add_up_to_each_stratum(unlabelled, tmp_path):
    store, file, totals = Store(tmp_path / "store.duckdb"), tmp_path / "drawn.csv", Counter()
    study = StudyDefinition.of(unlabelled.study)
    with store.held():
        for seed in range(25):
            first = DrawRequest(size=10, to=file, method="mixed", by="confidence", seed=seed)
            then = DrawRequest(
                size=18, to=file, method="stratified", allocation="equal", top_up=file, seed=seed
            )
            draw_sample(study, first, store, Observer())
            for row in draw_sample(study, then, store, Observer())["sample"]:
                totals[FIELDS["kind"][int(row["item_id"][1:])]] += 1 / row["probability"] / 25
    assert np.array([totals["rare"], totals["usual"]]) == pytest.approx([10, 50], rel=0.08)


def test_a_stratum_that_the_first_draw_used_up_is_not_taken_for_certain(project):
    project.scores({"r": [3] * 10}, fields={"kind": "abbbbbbbbb"}, strata=["kind"])
    project.write("first.csv", "item_id,probability\ni00000,0.2\ni00001,0.2\n")
    rows = sample(project, f"--size 6 --top-up {project.folder / 'first.csv'}")
    assert [float(row["probability"]) for row in rows] == pytest.approx([0.6] * 6)


def test_a_sample_is_topped_up_only_from_the_items_that_it_was_drawn_from(unlabelled):
    sample(unlabelled, "--size 5 --within day=2026-02")
    again = ["--size", 10, "--top-up", "sample.csv", "--to", "new.csv"]
    assert "same --within" in unlabelled.refusal("sample", unlabelled.study, *again)
    rows = sample(unlabelled, "--size 10 --top-up sample.csv --within day=2026-02")
    assert [float(row["probability"]) for row in rows] == pytest.approx([0.5] * 10)


def test_a_study_may_name_its_sample_before_it_is_drawn_but_not_lose_it_after(project):
    project.scores({"r": [3] * 60}, fields=FIELDS, sample="sample.csv")
    file = project.folder / "sample.csv"
    before = sample(project, "--size 9", to=file)
    assert "--top-up" in project.refusal(
        "sample", project.study, "--size", 9, "--seed", 5, "--to", file
    )
    assert read_csv(file) == before


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("--size 61", "only 60 items"),
        ("--size 5 --method stratifed", 'Did you mean "stratified"?'),
        ("--size 5 --method hard --by kind", "numeric field"),
        ("--size 5 --allocation equal", "random does not use --allocation"),
        ("--size 5 --method stratified --by confidence", "does not use --by"),
        ("--size 5 --within day=2025", "no item has day=2025"),
        ("--size 5 --to study/items.csv", "the study reads this file"),
        ("--size 3 --top-up sample.csv", "new total"),
        ("--size 20 --top-up sample.csv --method mixed", "drawn first"),
    ],
)
def test_a_sample_that_cannot_be_drawn_is_refused(unlabelled, arguments, remedy):
    sample(unlabelled, "--size 4")
    assert remedy in unlabelled.refusal(
        "sample", unlabelled.study, "--to", "new.csv", *arguments.split()
    )


def test_a_sampler_is_a_plugin_and_may_know_no_probabilities(project):
    source = (
        "from judgelab.sdk import Draw, Sampler, hookimpl\n"
        "def first(pool, wanted):\n"
        "    arms = ['first'] * wanted.size\n"
        "    return Draw(items=list(range(wanted.size)), arms=arms, probabilities=None)\n"
        "@hookimpl\n"
        "def judgelab_samplers(): return [Sampler(name='first', draw=first)]\n"
    )
    project.write("mine.py", source)
    project.scores({"r": [3] * 5}, plugins=["mine.py"])
    rows = sample(project, "--size 2 --method first")
    assert [list(row.values()) for row in rows] == [
        ["i00000", "first", ""],
        ["i00001", "first", ""],
    ]


def test_a_sampler_behaves_the_same_under_another_name(project):
    source = (
        "from dataclasses import replace\n"
        "from judgelab.sdk import hookimpl\n"
        "from judgelab_plugins import samplers\n"
        "@hookimpl\n"
        "def judgelab_samplers():\n"
        "    return [replace(s, name=f'my-{s.name}') for s in samplers.judgelab_samplers()]\n"
    )
    project.write("mine.py", source)
    project.scores({"r": [3] * 5}, plugins=["mine.py"])
    command = ["sample", project.study, "--size", 2, "--to", "new.csv", "--method"]
    assert "needs strata" in project.refusal(*command, "my-stratified")
    assert "does not use --highest" in project.refusal(*command, "my-random", "--highest")


def test_a_sample_of_labelled_items_asks_for_no_labelling(project):
    project.scores({"r": [1, 2, 3, 4]})
    shown = judgelab("sample", project.study, "--size", 3, "--to", "drawn.csv").stdout
    assert "have a label already" in shown and "judgelab label" not in shown
