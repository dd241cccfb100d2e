"""Time and memory of `judgelab score` with a cheap judge, at 100,000 items and at a million.

python -m benchmarks.scoring
"""

import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.process import Cost, run_command

JUDGE = """
from judgelab.sdk import JudgeType, hookimpl

def cheap(item, criterion):
    return len(item["answer"]) % 5 + 1

@hookimpl
def judgelab_judges():
    return [JudgeType.from_function(cheap)]
"""


def write_files(folder: Path, size: int, suffix: str) -> None:
    import polars as pl

    number = pl.int_range(size)
    answer = pl.format("Reply {}. {}", number, pl.lit("Some words of an answer. " * 12))
    items = pl.select(item_id=pl.format("item-{}", number), answer=answer)
    writers = {"parquet": items.write_parquet, "csv": items.write_csv, "jsonl": items.write_ndjson}
    writers[suffix](folder / f"traffic.{suffix}")
    items.head(5).write_csv(folder / "items.csv")
    criterion = {"question": "?", "scale": "ordinal", "levels": [1, 2, 3, 4, 5]}
    study = {"items": "items.csv", "rubric": "rubric.yaml", "plugins": ["judge.py"]}
    (folder / "rubric.yaml").write_text(json.dumps({"criteria": {"quality": criterion}}))
    (folder / "study.yaml").write_text(json.dumps({**study, "judges": [{"type": "cheap"}]}))
    (folder / "judge.py").write_text(JUDGE)


def measure(size: int, suffix: str) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Written by another process, as a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write_files, folder, size, suffix).result()
        files = [str(folder / each) for each in ("study.yaml", f"traffic.{suffix}")]
        cost = run_command("score", files[0], "cheap", files[1], "--to", f"verdicts.{suffix}")
    print(f"{suffix}, {size:,} items: {cost.seconds:.1f} s, {cost.peak_mb:,.0f} MB", flush=True)
    return cost


def main() -> None:
    for suffix in ("parquet", "csv", "jsonl"):
        small, large = measure(100_000, suffix), measure(1_000_000, suffix)
        print(f"ten times the items take {large.seconds / small.seconds:.1f} times as long")


if __name__ == "__main__":
    main()
