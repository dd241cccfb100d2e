"""The answer's sentences, held against the tables and against the raw scores."""

import html
import re
import shlex
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from judgelab.leaderboard import conclude
from judgelab.leaderboard.tables import calibrate
from judgelab.measuring.gathering import judge_study
from judgelab.store.database import Store
from judgelab.study.loading import open_study
from judgelab.testing.trial import QUIET
from tests.support.crowd import Crowd
from tests.support.studies import (
    BINARY,
    CONTINUOUS,
    ORDINAL,
    as_json,
    judgelab,
    one,
    read_csv,
    rows,
)

SCALES = [
    (ORDINAL, lambda score: score),
    (BINARY, lambda score: "yes" if score > 3 else "no"),
    (CONTINUOUS, lambda score: 20 * score),
]


def said(result):
    return {row["topic"]: row["text"] for row in result["answer"]}


def simulated(project, seed):
    """Up to three judges of any skill, bias and weak spot, beside raters of any reliability."""
    random = np.random.default_rng(seed)
    size, (criterion, spelled) = random.choice([12, 40, 150]), SCALES[seed % 3]
    crowd, kinds = Crowd(size, seed), random.choice(["x", "y", "z"], size)
    raters = crowd.raters(random.choice([0.3, 0.6, 1.5]), random.choice([1, 3, 3]))
    judges = {
        f"j{index}": crowd.scores(
            random.choice([0.3, 0.6, 1.2, 4]) * np.where(kinds == "x", random.choice([1, 4]), 1),
            random.choice([0, 0, 1.5]),
        )
        for index in range(random.integers(1, 4))
    }
    raters, judges = (
        {name: list(map(spelled, scores)) for name, scores in side.items()}
        for side in (raters, judges)
    )
    project.scores(raters, judges, criterion=criterion, fields={"kind": kinds}, strata=["kind"])
    return raters


def test_sentences_agree_with_the_tables_in_many_simulated_studies(project):
    store, seen = Store(project.folder / "store.duckdb"), set()
    for seed in range(45):
        raters = simulated(project, seed)
        with store.held():
            opened = open_study(project.study, store, QUIET)
            evidence = judge_study(opened, store, QUIET).evidence
        tables = calibrate(evidence, {}, lambda *_: None)
        result = {**tables, **conclude(tables, evidence, opened, is_partial=False)}
        seen |= set(held_to_the_tables(result, raters))
    assert seen >= {"use", "none", "unmeasured", "warning", "beats", "ties", "map", "labels"}


def held_to_the_tables(result, raters):
    """Yields the kinds of sentence that it met."""
    text, board = said(result), {row["judge"]: row for row in result["leaderboard"]}
    everything, step = " ".join(text.values()), result["answer"][-1]
    assert not re.search(r"stratum|strata\b(?!`)|Holm|kappa|Spearman|None|nan\b", everything)
    if not any(row["measured"] for row in board.values()):
        assert text["choice"].startswith("No judge can be recommended")
        yield "unmeasured"
        return
    judge = re.search(r"j\d", text["choice"])[0]
    usable = [name for name, row in board.items() if row["verdict"] in ("use", "audit")]
    assert text["choice"].startswith("Use") == (judge in usable) == bool(usable)
    assert ("human checks" in text["choice"]) == (board[judge]["verdict"] == "audit")
    assert result["advice"]["judge"] == (judge if usable else None)
    yield "use" if usable else "none"

    if found := re.search(r"One rater matches another on (\d+)", everything):
        pairs = [np.mean(np.equal(a, b)) for a, b in permutations(raters.values(), 2)]
        assert int(found[1]) == pytest.approx(100 * np.mean(pairs), abs=0.99)
    if found := re.search(r"gives your raters' \w+ on (\d+) of", everything):
        assert int(found[1]) == pytest.approx(100 * board[judge]["raw_agreement"], abs=0.99)

    for name, stratum in re.findall(r"(j\d)(?: does worst)? on (kind=\w)", text["weakness"]):
        assert stratum in board[name]["weak_strata"]
        value = {
            row["stratum"]: row["value"]
            for row in rows(result["estimates"], judge=name, metric=board[name]["metric"])
        }
        assert value[stratum] is None or value[stratum] <= max(value[""], 0)
        yield "warning"
    if f"on which {judge} does" in text["weakness"] or "Not known" in text["weakness"]:
        assert not board[judge]["weak_strata"]
    else:
        assert board[judge]["weak_strata"]

    for sentence in text.get("certainty", "").partition(". ")[0].split("; it "):
        for other in set(re.findall(r"j\d", sentence)) - {judge}:
            a, b = sorted([judge, other])
            better = one(result["comparisons"], a=a, b=b, metric=board[judge]["metric"])["better"]
            assert better == (
                judge if "beats" in sentence else other if "trails" in sentence else None
            )
            yield "beats" if better else "ties"

    if step["command"].startswith("recalibrate"):
        gain = one(result["map_gains"], judge=step["command"].split()[-1], helps=True)
        assert gain["low"] > 0 and f"to {gain['mapped']:.2f}" in step["text"]
        yield "map"
    if found := re.match(r"Label about ([\d,]+)", step["text"]):
        assert int(found[1].replace(",", "")) == board[judge]["more_labels"] <= 10_000
        yield "labels"


def test_the_next_step_pastes_and_gains_what_it_promised(project):
    crowd = Crowd(200)
    project.scores(crowd.raters(), {"Acme Inc. v2": crowd.scores(0.4, bias=-1.5)})
    screen = judgelab("run", project.study, "--store", "my store.duckdb", "--out", "out").stdout
    (command,) = re.findall(r"judgelab (recalibrate .*)", screen)
    fitted = one(as_json(*shlex.split(command))["maps"], judge="Acme Inc. v2")
    assert f"from {fitted['raw']:.2f} to {fitted['mapped']:.2f}" in " ".join(screen.split())
    assert not Path("runs/store.duckdb").exists()


def test_the_terminal_markdown_and_html_say_the_same(project):
    crowd = Crowd(100)
    project.scores(crowd.raters(), {"Acme Inc. v2": crowd.scores(0.4), "other": crowd.scores(3)})
    result, screen = project.run(), judgelab("runs", "latest").stdout
    judgelab("report", "--format", "markdown", "--format", "html", "--out", "out")
    page = html.unescape(Path("out/report.html").read_text())
    assert said(result)["choice"] == "Use Acme Inc. v2."
    for shown in (screen, next(Path("out").glob("*.md")).read_text(), page):
        plain = " ".join(shown.replace("\\`", "`").split())
        assert [text for text in said(result).values() if text not in plain] == []
    assert screen.index("Use Acme") < screen.index("kappa_quadratic: ") < screen.index("rank ")


def test_a_map_of_another_judge_is_the_step_if_it_would_take_the_lead(project):
    crowd = Crowd(400)
    judges = {"noisy": crowd.scores(1.5), "harsh": crowd.scores(0.2, bias=-1.6)}
    result = project.scores(crowd.raters(), judges).run()
    assert result["advice"]["judge"] == "noisy"
    assert result["answer"][-1]["command"] == "recalibrate --judge harsh"


def test_raters_who_differ_are_named_as_the_cause(project):
    crowd = Crowd(400)
    result = project.scores(crowd.raters(2.5), {"j": crowd.scores(2.5)}).run()
    assert "differ among themselves" in said(result)["cause"]
    assert result["answer"][-1]["command"] == "agreement"


def test_a_cheaper_judge_is_said_to_be_near_only_where_that_is_shown(project):
    crowd = Crowd(60)
    project.scores(crowd.raters(), {"dear": crowd.scores(0.2), "cheap": crowd.scores(0.65)})
    lines = (project.folder / "judgments.csv").read_text().splitlines()
    priced = [f"{line},{0.002 if 'dear' in line else 0.001}" for line in lines[1:]]
    project.write("judgments.csv", "\n".join([f"{lines[0]},cost_usd", *priced]))
    cost = said(project.run())["cost"]
    assert "dear costs $2.00" in cost and "cheap costs $1.00" in cost and "not shown" in cost


@pytest.mark.parametrize("cheap", ["a", "z"])
def test_of_two_equal_judges_the_cheaper_is_named(project, cheap):
    crowd = Crowd(60)
    project.scores(crowd.raters(), dict.fromkeys("az", crowd.scores(0.2)))
    path = project.folder / "judgments.csv"
    priced = [{**row, "cost_usd": 1 if row["judge"] == cheap else 2} for row in read_csv(path)]
    project.write("judgments.csv", priced)
    assert project.run()["advice"]["judge"] == cheap


def test_a_constant_that_would_pass_the_alt_test_is_told(project):
    crowd = Crowd(300, truth=[5] * 280 + [2] * 20)
    lazy = [4] + [5] * 299
    result = project.scores(crowd.raters(0.3), {"lazy": lazy}).run()
    test = one(result["alt_test"])
    assert test["passed"] and test["constant_passes"] and "Act on the verdict" in test["finding"]
    assert "commonest answer" in " ".join(judgelab("runs", "latest", "--detail").stdout.split())


def test_small_studies_get_true_reasons(project):
    scores = [1, 2, 3, 4, 5, 1, 2]
    reason = one(project.scores({"a": scores, "b": scores}, {"j": scores}).run()["leaderboard"])
    assert "ratings" not in reason["reason"]
    labelled, judged = [1, 2, 3] * 10 + [None] * 30, [None] * 30 + [1, 2, 3] * 10
    row = one(project.scores({"a": labelled}, {"j": judged}).run()["leaderboard"])
    assert row["fault"] is None and "has not judged" in row["reason"]


def test_a_judge_on_the_threshold_asks_for_no_labels(project):
    labels, judge = ["yes", "no"] * 200, ["yes", "no"] * 150 + ["no", "yes"] * 49 + ["no", "no"]
    row = one(project.scores({"r": labels}, {"j": judge}, criterion=BINARY).run()["leaderboard"])
    assert row["more_labels"] is None and "sits on the threshold" in row["reason"]


def test_more_labels_go_into_the_sample_that_weights_them(project):
    truth = ["no", "yes"] * 40
    near = [each if n % 5 else truth[n + 1] for n, each in enumerate(truth)]
    project.write("sample.csv", [{"item_id": f"i{n:05}", "probability": 0.75} for n in range(60)])
    raters = {"ann": truth[:60] + [None] * 20}
    project.scores(raters, {"near": near}, criterion=BINARY, sample="sample.csv")
    step = project.run()["answer"][-1]
    assert "--top-up" in step["text"] and step["command"] is None


def test_a_judge_whose_figure_passes_the_bar_is_not_blamed_for_a_wide_range(project):
    truth = ["yes", "no"] * 30
    said = [*truth[1:6], *truth[5:]]
    project.scores({"r1": truth, "r2": truth}, {"j": said}, criterion=BINARY)
    why = one(project.run()["answer"], topic="cause")["text"]
    assert why.endswith("and to go without checks it needs 0.7.")
