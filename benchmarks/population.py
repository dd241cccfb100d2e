"""How often the corrected estimate's interval covers the truth, and how wide it is.

python -m benchmarks.population
"""

import argparse
from itertools import product

import numpy as np

from judgelab.stats.arrays import Floats
from judgelab.stats.estimate import Resampler
from judgelab.stats.population import Population

ITEMS = 2_000
SHARES = {
    "1 to 5, even": [0.2] * 5,
    "1 to 5, mostly 5": [0.03, 0.04, 0.03, 0.08, 0.82],
    "yes-or-no, even": [0.5, 0.5],
    "yes-or-no, 90/10": [0.1, 0.9],
    "yes-or-no, 97/3": [0.03, 0.97],
}
JUDGES = {"good": (0.3, 0.0), "poor": (1.0, 0.0), "harsh": (0.5, -0.6), "lenient": (0.4, 0.5)}


def draw(
    shares: list[float], judge: str, random: np.random.Generator, cluster: int
) -> tuple[Floats, Floats]:
    """Half of a cluster's items take its own score."""
    own, common = (random.choice(len(shares), ITEMS, p=shares) for _ in range(2))
    human = np.where(random.uniform(size=ITEMS) < 0.5, own, common[np.arange(ITEMS) // cluster])
    noise, bias = JUDGES[judge]
    said = (human + random.normal(bias, noise, ITEMS)).round().clip(0, len(shares) - 1)
    return human.astype(np.float64), said


def coverage(
    shape: str, judge: str, labels: int, trials: int, cluster: int = 1
) -> tuple[float, float]:
    """The share that covers, and the mean width over that of the humans alone."""
    random, shares = np.random.default_rng(labels), SHARES[shape]
    truth, items = np.arange(len(shares)) @ shares, np.arange(ITEMS)
    population, found = Population(Resampler(items // cluster), (0, len(shares) - 1)), []
    for _ in range(trials):
        human, said = draw(shares, judge, random, cluster)
        human[random.permutation(ITEMS)[labels:]] = np.nan
        both = population.corrected(human, said, items), population.of_humans(human, items)
        found.append([limit for each in both for limit in (each.low, each.high)])
    low, high, alone_low, alone_high = np.array(found).T
    covered = np.mean((low <= truth) & (truth <= high))
    return float(covered), float(np.mean(high - low) / np.mean(alone_high - alone_low))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2_000)
    trials = parser.parse_args().trials
    print("the worst coverage, and the range of widths, over judges and over clusters of 1 and 10")
    for shape in SHARES:
        cells = []
        for labels in (50, 100, 200):
            found = [coverage(shape, j, labels, trials, c) for j, c in product(JUDGES, (1, 10))]
            covered, width = np.array(found).T
            cells.append(f"{covered.min():.1%} ({width.min():.2f} to {width.max():.2f})")
        print(f"| {shape} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
