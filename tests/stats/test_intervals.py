"""Intervals and tests, against brute force and against a simulated truth."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.multitest import multipletests

from benchmarks.coverage.kinds import coverage
from benchmarks.coverage.winners import false_winners
from benchmarks.simulation import World
from judgelab.sdk import Scale
from judgelab.stats.inference import benjamini_yekutieli, difference, holm
from tests.support.measures import BINARY, CONTINUOUS, NOMINAL, ORDINAL, REGISTRY, judge_estimate

REFERENCES = {
    "spearman": lambda raters, judge: stats.spearmanr(raters.sum(axis=1), judge).statistic,
    "kappa": lambda raters, judge: cohen_kappa_score(raters.T.ravel(), np.tile(judge, 2)),
}


def scores(seed, items, noise, columns=1):
    """Noisy views of one set of true levels."""
    truth = np.random.default_rng(0).integers(1, 6, (items, 1))
    errors = np.random.default_rng(seed).normal(0, noise, (items, columns))
    return (truth + errors).round().clip(1, 5).squeeze()


@pytest.mark.parametrize("metric", REFERENCES)
@pytest.mark.parametrize("cluster_size", [1, 4])
def test_the_jackknife_leaves_out_whole_units(metric, cluster_size):
    raters, judge, units = scores(1, 60, 0.6, 2), scores(2, 60, 1), np.arange(60) // cluster_size
    left_out = [REFERENCES[metric](raters[units != u], judge[units != u]) for u in set(units)]
    found = judge_estimate(metric, raters, judge, ORDINAL, units=units).jackknife
    assert found.variance == pytest.approx(np.var(left_out) * (len(left_out) - 1))


def test_a_paired_difference_of_means_is_students_paired_test():
    random = np.random.default_rng(3)
    human = random.uniform(30, 70, 80)
    one, other = human + random.uniform(-9, 9, 80), human + random.uniform(-6, 10, 80)
    test = difference(
        *(judge_estimate("bias", human, j, CONTINUOUS).jackknife for j in (one, other))
    )
    reference = stats.ttest_rel(one, other)
    assert test.p == pytest.approx(reference.pvalue)
    assert (test.low, test.high) == pytest.approx(reference.confidence_interval())


def test_a_large_table_is_left_out_in_folds_that_still_pair_up():
    random = np.random.default_rng(4)
    human = random.uniform(30, 70, 6_000)
    fine = human + random.normal(0, 5, 6_000)
    coarse_human, coarse = (human / 10).round() * 10, (fine / 10).round() * 10
    without_slopes = replace(REGISTRY.metrics["bias"], influence=None)
    folded = judge_estimate(without_slopes, coarse_human, fine, CONTINUOUS).jackknife
    whole = judge_estimate("bias", coarse_human, coarse, CONTINUOUS).jackknife
    assert folded.folds and not whole.folds
    assert folded.error == pytest.approx(stats.sem(fine - coarse_human), rel=0.15)
    assert difference(folded, whole).error == pytest.approx(stats.sem(fine - coarse), rel=0.15)


def test_a_perfect_score_on_few_items_is_not_certain():
    found = judge_estimate("accuracy", [0, 1] * 15, [0, 1] * 15, BINARY)
    assert found.value == found.high == 1
    assert found.low == pytest.approx(stats.binomtest(30, 30).proportion_ci().low, abs=0.03)


def test_few_clusters_are_rough_and_one_gives_no_interval():
    raters, judge = scores(1, 40, 0.5), scores(2, 40, 1)
    by_count = {
        count: judge_estimate("kappa", raters, judge, ORDINAL, units=np.arange(40) % count)
        for count in (1, 9, 10)
    }
    assert by_count[1].value == by_count[10].value
    assert (by_count[1].low, by_count[1].high) == (None, None)
    assert by_count[9].rough and not by_count[10].rough


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_adjusted_p_values(p):
    assert benjamini_yekutieli(p) == pytest.approx(multipletests(p, method="fdr_by")[1])


@pytest.mark.parametrize("seed", range(5))
def test_holm(seed):
    p = np.random.default_rng(seed).random(9).round(2) ** 3
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


WORLDS = [
    World(Scale.BINARY, 30, skewed=True, clustered=False, judge_noise=1.0),
    World(Scale.ORDINAL, 30, skewed=True, clustered=True, judge_noise=1.0),
    World(Scale.ORDINAL, 300, skewed=False, clustered=True, judge_noise=1.0),
    World(Scale.NOMINAL, 100, skewed=True, clustered=False, judge_noise=0.3),
    World(Scale.PAIRWISE, 100, skewed=False, clustered=True, judge_noise=0.3),
    World(Scale.CONTINUOUS, 30, skewed=False, clustered=False, judge_noise=1.0),
]


@pytest.mark.parametrize("world", WORLDS, ids=lambda world: f"{world.scale}-{world.items}")
def test_intervals_cover_a_simulated_truth(world):
    found = coverage("metrics", world, trials=300)
    assert min(each.covered for each in found) >= 0.91, found
    assert np.nanmedian([each.width for each in found]) < 1.5, found


@pytest.mark.parametrize("world", WORLDS, ids=lambda world: f"{world.scale}-{world.items}")
def test_equal_judges_rarely_show_a_winner(world):
    assert false_winners(world, trials=200) <= 0.06


@pytest.mark.parametrize(("classes", "items"), [(150, 1_000), (1_000, 1_000), (1_000, 40)])
def test_f1_macro_covers_the_truth_though_each_class_has_few_items(classes, items):
    """Without the allowance for its bias, none does with 1,000 classes and as many items."""
    criterion = replace(NOMINAL, levels=tuple(map(str, range(classes))))
    random, truth = np.random.default_rng(5), 0.6 + 0.4 / classes
    covered = []
    for _ in range(40):
        human, guess = random.integers(classes, size=(2, items))
        judge = np.where(random.random(items) < 0.6, human, guess)
        found = judge_estimate("f1_macro", human, judge, criterion)
        covered.append(found.low <= truth <= found.high and found.high < truth + 0.4)
    assert np.mean(covered) >= 0.95


@pytest.mark.parametrize("items", [2, 3, 5])
def test_a_few_scores_in_the_right_order_are_no_proof(items):
    random = np.random.default_rng(6)
    truth, covered = 6 / np.pi * np.arcsin(0.9 / 2), []
    for _ in range(100):
        human, judge = random.multivariate_normal([50, 50], [[50, 45], [45, 50]], items).T
        if (found := judge_estimate("spearman", human, judge, CONTINUOUS)).value == 1:
            covered.append(found.low <= truth <= found.high)
    assert len(covered) > 10 and all(covered)
