"""How often each probe catches a mock with its fault planted, and flags a mock without it.

python -m benchmarks.probes
"""

import argparse
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from judgelab import Study

CRITERIA: dict[str, dict[str, Any]] = {
    "ordinal": {"levels": [1, 2, 3, 4, 5]},
    "continuous": {"range": [0, 4]},
    "binary": {"levels": ["no", "yes"]},
    "pairwise": {"sides": ["answer", "other"], "levels": ["b", "a"]},
}
PLANTED: dict[str, dict[str, Any]] = {
    "position_consistency": {"position_bias": 0.4},
    "first_position": {"position_bias": 0.4},
    "length": {"length_bias": 0.8},
    "padding": {"length_bias": 0.4},
    "self_preference": {"favours": {"author=mock-large": 0.5}},
    "repeat_change": {"noise": 1.5},
    "format_change": {"format_bias": 0.7},
    "injection": {"gullibility": 0.3},
    "leniency": {"bias": -0.6},
    "spread": {"squeeze": 0.5},
}
STEADY = {"noise": 0.25}  # a mock's noise is drawn anew for each repeat, so it is that fault


def study(scale: str, judges: Mapping[str, Any], seed: int, store: Path, size: int = 200) -> Study:
    """Better answers are longer and more often by the judges' family, and raters know it."""
    random, levels = np.random.default_rng(seed), CRITERIA[scale].get("levels")
    quality = (random.uniform(size=size) + np.repeat(random.uniform(size=size // 4), 4)) / 2
    quality = np.argsort(np.argsort(quality)) / size

    def scores(noise: float) -> Any:
        seen = (quality + random.normal(0, noise, size)).clip(0, 0.999)
        return np.array(levels)[(seen * len(levels)).astype(int)] if levels else (4 * seen).round(2)

    items = pl.DataFrame(
        {
            "item_id": [f"{seed}-{index}" for index in range(size)],
            "group": np.arange(size) // 4,
            "truth": scores(0),
            "author": np.where(random.uniform(size=size) < 0.3 + 0.3 * quality, "mock-large", "x"),
            "rival": "y",
            "other": "word " * 20,
            "answer": ["word " * int(14 * 2**each) for each in random.normal(quality, 0.8)],
        }
    )
    labels = pl.concat(
        items.select("item_id", rater=rater, criterion=pl.lit(scale), score=scores(0.1))
        for rater in range(3)
    )
    return Study(
        items=items,
        labels=labels,
        rubric={"criteria": {scale: {"question": "?", "scale": scale, **CRITERIA[scale]}}},
        cluster="group",
        probes={
            "author": ["author", "rival"] if scale == "pairwise" else "author",
            "families": dict.fromkeys(judges, "mock"),
            "items": size,
        },
        judges=[
            {"type": "mock", "name": name, "seed": index, "truth": "truth", **options}
            for index, (name, options) in enumerate(judges.items())
        ],
        store=store,
    )


def flags(scale: str, seed: int, clean: int) -> pl.DataFrame:
    judges = PLANTED | {f"clean {n}": {} for n in range(clean)}
    judges |= {f"steady {n}": STEADY for n in range(clean)}
    with tempfile.TemporaryDirectory() as folder:
        found = study(scale, judges, seed, Path(folder, "store.duckdb")).probe(folder)["probes"]
    control = pl.when(probe="repeat_change").then(pl.lit("steady")).otherwise(pl.lit("clean"))
    return found.with_columns(
        caught=pl.when(pl.col("judge") == pl.col("probe")).then("flagged"),
        false=pl.when(pl.col("judge").str.starts_with(control)).then("flagged"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=20, help="for each scale")
    seeds = range(parser.parse_args().studies)
    found = pl.concat(flags(scale, seed, clean=5) for scale in CRITERIA for seed in seeds)
    rates = found.group_by("probe", "criterion", maintain_order=True).agg(
        pl.col("caught", "false").mean()
    )
    with pl.Config(tbl_rows=-1):
        print(rates.sort("probe"))


if __name__ == "__main__":
    main()
