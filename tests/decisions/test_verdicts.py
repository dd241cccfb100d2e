import pytest

from tests.decisions.crowd import Crowd
from tests.studies import BINARY


def verdict(project, raters, judge, **study):
    return project.scores(raters, {"j": judge}, **study).run()["leaderboard"][0]


@pytest.mark.parametrize(
    ("rater_noise", "noise", "bias", "expected", "fault"),
    [
        (0.4, 0.5, 0, "use", None),
        (0.4, 1.6, 0, "audit", "judge"),
        (0.4, 5, 0, "revise", "judge"),
        (0.4, 0.3, -2, "revise", "calibration"),
        (4, 2, 0, "revise", "rubric"),
    ],
)
def test_the_verdict_and_whose_fault_it_is(project, rater_noise, noise, bias, expected, fault):
    crowd = Crowd(800)
    row = verdict(project, crowd.raters(rater_noise), crowd.scores(noise, bias))
    assert (row["verdict"], row["fault"]) == (expected, fault)
    assert (fault or "nothing") in row["reason"]


def test_a_judge_as_good_as_a_rater_may_be_used_below_the_threshold(project):
    crowd = Crowd(600)
    row = verdict(project, crowd.raters(0.9), crowd.scores(0.8), verdicts={"use": 0.95})
    assert (row["verdict"], row["high"] < 0.95) == ("use", True)


def test_agreeing_with_every_rater_on_one_rare_item_proves_nothing(project):
    labels = ["yes"] + ["no"] * 29
    assert (
        verdict(project, {"x": labels, "y": labels}, labels, criterion=BINARY)["verdict"]
        == "inconclusive"
    )


def test_use_needs_coverage(project):
    crowd = Crowd(300)
    row = verdict(project, crowd.raters(), [""] * 45 + crowd.scores(0.3)[45:])
    assert row["verdict"] == "audit" and "85%" in row["reason"]


def test_the_labels_that_an_open_verdict_asks_for_would_settle_it(project):
    crowd = Crowd(40, seed=3)
    raters, judge = crowd.raters(), crowd.scores(1.5)
    row = verdict(project, raters, judge)
    assert row["verdict"] == "inconclusive"
    copies = 2 + row["more_labels"] // 40
    more = {name: scores * copies for name, scores in raters.items()}
    assert verdict(project, more, judge * copies)["verdict"] != "inconclusive"


def test_too_few_items_get_a_value_but_no_verdict(project):
    row = verdict(project, {"r": [1, 2, 3, 4, 5] * 2}, [1, 2, 3, 4, 5] * 2)
    assert (row["value"], row["verdict"]) == (1, "inconclusive")


def test_one_rater_leaves_the_reliability_unknown(project):
    crowd = Crowd(100)
    assert (
        "reliability is unknown"
        in verdict(project, crowd.raters(count=1), crowd.scores(0.3))["reason"]
    )


def test_the_verdict_ignores_the_ranking_metric_unless_it_has_thresholds(project):
    crowd = Crowd(300, truth=[3, 4, 5] * 100)
    raters, judge = crowd.raters(0.2), crowd.scores(0.2, bias=-2)
    assert verdict(project, raters, judge, metrics=["spearman"])["verdict"] == "revise"
    assert verdict(project, raters, judge, verdicts={"metric": "spearman"})["verdict"] == "use"
    errors = {"metric": "mae", "use": 0.5, "audit": 2.5}
    assert verdict(project, raters, judge, verdicts=errors)["verdict"] == "audit"
