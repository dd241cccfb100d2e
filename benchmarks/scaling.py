"""Time and memory of whole runs on simulated studies, as items and strata grow.

python -m benchmarks.scaling
"""

import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.process import Cost, run_study

CRITERIA = ("accuracy", "clarity", "tone")
FAILURE_RATE = 0.02  # so that every pair of judges shares a different set of items


def write_study(folder: Path, scale: str, items: int, judges: int, strata: int) -> None:
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    ids = pl.Series("item_id", [f"item-{index}" for index in range(items)])
    pl.DataFrame([ids, pl.Series("group", random.integers(strata, size=items))]).write_csv(
        folder / "items.csv"
    )
    quality = {criterion: random.uniform(1, 5, items) for criterion in CRITERIA}

    def scores(who: str, count: int, noise: float, failure_rate: float) -> pl.DataFrame:
        parts = []
        for index, criterion in ((i, c) for i in range(count) for c in CRITERIA):
            seen = (quality[criterion] + random.normal(0, noise + index / 20, items)).clip(1, 5)
            seen = seen.round(0 if scale == "ordinal" else 6)
            seen[random.random(items) < failure_rate] = np.nan
            names = {who: f"{who}-{index}", "criterion": criterion}
            parts.append(pl.DataFrame({"item_id": ids, **names, "score": seen}).fill_nan(None))
        return pl.concat(parts)

    scores("rater", 3, 0.4, 0).write_csv(folder / "labels.csv")
    scores("judge", judges, 0.6, FAILURE_RATE).write_csv(folder / "judgments.csv")
    values = {"levels": [1, 2, 3, 4, 5]} if scale == "ordinal" else {"range": [1, 5]}
    criteria = {name: {"question": "?", "scale": scale, **values} for name in CRITERIA}
    (folder / "rubric.yaml").write_text(json.dumps({"criteria": criteria}))
    study = {
        "items": "items.csv",
        "labels": "labels.csv",
        "rubric": "rubric.yaml",
        "strata": ["group"],
        "judges": [{"type": "recorded", "file": "judgments.csv"}],
    }
    (folder / "study.yaml").write_text(json.dumps(study))


def measure(scale: str, items: int, judges: int, strata: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        # Written by another process, as a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write_study, Path(folder), scale, items, judges, strata).result()
        cost = run_study(Path(folder, "study.yaml"))
    shape = f"{items:,} items, {judges} judges, {len(CRITERIA)} criteria, {strata} strata"
    print(f"{scale}, {shape}: {cost.seconds:.1f} s, {cost.peak_mb:,.0f} MB", flush=True)
    return cost


def main() -> None:
    for scale in ("ordinal", "continuous"):
        small, large = (measure(scale, items, judges=10, strata=4) for items in (10_000, 100_000))
        print(f"ten times the items take {large.seconds / small.seconds:.1f} times as long")
        measure(scale, items=10_000, judges=3, strata=400)


if __name__ == "__main__":
    main()
