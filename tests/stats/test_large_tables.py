"""Many levels, raters and distinct scores take shorter ways, which must give the same answers."""

import tracemalloc
from dataclasses import replace
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.metrics import cohen_kappa_score

from judgelab.sdk import DISCRETE_SCALES, Criterion, Metric, Scale
from judgelab.stats.arrays import dense_ranks
from judgelab.study.humans import Humans, as_shares
from judgelab_plugins.metrics import categories, rater_pairs
from tests.plugins.test_judge_metrics import ON_LEVELS, ON_NUMBERS
from tests.support.measures import (
    CONTINUOUS,
    NOMINAL,
    ORDINAL,
    REGISTRY,
    agrees,
    judge_estimate,
    rater_estimate,
    ratings_of,
)

pytestmark = pytest.mark.filterwarnings("ignore")  # scikit-learn warns of so many classes


def scale_of(levels, scale=Scale.ORDINAL):
    return Criterion(name="c", question="?", scale=scale, levels=tuple(map(str, range(levels))))


def views(levels, items, columns):
    """Of one true level, which each hits a little over half of the time."""
    random = np.random.default_rng(levels)
    errors = random.normal(levels / 20, levels / 4, (items, columns)).round()
    truth = random.integers(levels, size=(items, 1))
    return (truth + errors * (random.random(errors.shape) < 0.45)).clip(0, levels - 1)


@pytest.mark.parametrize("metric", ON_LEVELS)
def test_a_thousand_levels(metric):
    human, judge = views(1_000, 600, 2).T
    if metric.startswith("kappa"):
        weights = metric.partition("_")[2] or None
        reference = cohen_kappa_score(human, judge, labels=range(1_000), weights=weights)
    else:
        reference = ON_LEVELS[metric](human, judge)
    assert agrees(judge_estimate(metric, human, judge, scale_of(1_000)), reference)


@pytest.mark.parametrize("scale", [Scale.NOMINAL, Scale.ORDINAL])
def test_raters_on_many_levels(scale):
    table, criterion = views(150, 400, 3), scale_of(150, scale)
    alpha = krippendorff.alpha(table.T, value_domain=range(150), level_of_measurement=scale.value)
    kappa = np.mean([cohen_kappa_score(*pair) for pair in combinations(table.T, 2)])
    assert agrees(rater_estimate("krippendorff_alpha", table, criterion), alpha)
    assert agrees(rater_estimate("cohen_kappa", table, criterion), kappa)


@pytest.mark.parametrize(
    "name", [n for n, each in REGISTRY.metrics.items() if each.influence and n != "brier"]
)
@pytest.mark.parametrize("cluster_size", [1, 3])
def test_slopes_give_the_interval_that_leaving_out_does(name, cluster_size):
    metric, units = REGISTRY.metrics[name], np.arange(900) // cluster_size
    quick, slow = (
        judge_estimate(each, *views(200, 900, 2).T, scale_of(200), units=units)
        for each in (metric, replace(metric, influence=None))
    )
    assert quick.value == pytest.approx(slow.value, abs=1e-11)
    assert (quick.low, quick.high) == pytest.approx(
        (slow.low, slow.high), abs=0.01 * (slow.high - slow.low)
    )
    assert np.corrcoef(quick.jackknife.deviations, slow.jackknife.deviations)[0, 1] > 0.999


@pytest.mark.parametrize("metric", ["spearman", "ccc"])
def test_slopes_against_leaving_out_by_hand(metric):
    human, judge = views(10_000, 520, 2).T / 100
    left_out = [ON_NUMBERS[metric](np.delete(human, i), np.delete(judge, i)) for i in range(520)]
    found = judge_estimate(metric, human, judge, CONTINUOUS).jackknife
    assert found.error == pytest.approx(np.std(left_out) * 519**0.5, rel=0.01)


@pytest.mark.parametrize("items", [30, 1_000])
def test_a_perfect_score_on_many_classes_is_not_certain(items):
    labels = views(1_000, items, 1).ravel()
    found = judge_estimate("accuracy", labels, labels, scale_of(1_000, Scale.NOMINAL))
    assert found.value == 1
    assert 1 - found.low == pytest.approx(3.7 / items, rel=0.25)  # Clopper and Pearson's


@pytest.mark.parametrize("missing", [0, 0.6])
def test_kappa_among_many_raters(missing, monkeypatch):
    table = views(4, 150, 25)
    table[np.random.default_rng(0).random(table.shape) < missing] = np.nan
    found = []
    for most in (0, np.inf):
        monkeypatch.setattr(rater_pairs, "_MOST_TO_RESAMPLE", most)
        found.append(rater_estimate("cohen_kappa", table, NOMINAL))
    shared = (
        pair[:, np.isfinite(pair).all(axis=0)] for pair in map(np.array, combinations(table.T, 2))
    )
    assert agrees(found[0], np.mean([cohen_kappa_score(*pair) for pair in shared]))
    assert found[0].jackknife.error == pytest.approx(found[1].jackknife.error, rel=0.05)


def test_a_plugin_gets_the_confusion_table_of_many_levels_in_little_memory():
    trace = Metric(
        name="trace",
        compute=lambda table: table.confusion.trace(),
        scales=DISCRETE_SCALES,
        reference="category",
        bounds=(0, 1),
        noise_floor=lambda table: 0 * table.confusion[0, 0, 0],
    )
    arguments = *views(200, 300, 2).T, scale_of(200)
    built_in = judge_estimate("accuracy", *arguments)
    tracemalloc.start()
    found = judge_estimate(trace, *arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.value, found.low) == pytest.approx((built_in.value, built_in.low))
    assert peak < 200**2 * 1_000 * 8 / 3


@pytest.mark.parametrize(
    "rule", [n for n, each in REGISTRY.consensus_rules.items() if each.by_item]
)
@pytest.mark.parametrize("criterion", [ORDINAL, NOMINAL, CONTINUOUS], ids=lambda each: each.scale)
def test_equal_ratings_are_left_out_once(rule, criterion, monkeypatch):
    monkeypatch.setattr("judgelab.study.humans._BATCH", 50)
    table, rule = views(3, 40, 6) + 1, REGISTRY.consensus_rules[rule]
    table[np.random.default_rng(0).random(table.shape) < 0.5] = np.nan
    ratings = ratings_of(table, criterion)
    plain = rule.compute(ratings.leaving_each_out())
    for kind, found in Humans(None, ratings, None, rule).without_each_rating().items():
        np.testing.assert_equal(vars(found), vars(as_shares(plain, kind, criterion)))


@pytest.mark.parametrize("error", [MemoryError, IndexError])
def test_an_error_of_our_own_is_not_an_undefined_value(error, monkeypatch):
    def fail(*_):
        raise error

    monkeypatch.setattr(categories, "_cost", fail)
    with pytest.raises(error):
        judge_estimate("kappa_linear", [1, 2, 3], [1, 2, 2], ORDINAL)


def test_a_plugin_is_not_blamed_when_memory_runs_out():
    greedy = replace(REGISTRY.metrics["accuracy"], compute=lambda table: np.empty(2**58))
    with pytest.raises(MemoryError):
        judge_estimate(greedy, [1, 2, 3], [1, 2, 2], ORDINAL)


@pytest.mark.parametrize("digits", [0, 2, 12])
def test_dense_ranks_of_many_values(digits):
    values = np.random.default_rng(digits).lognormal(0, 2, 5_000).round(digits)
    assert (dense_ranks(values) == rankdata(values, "dense") - 1).all()
