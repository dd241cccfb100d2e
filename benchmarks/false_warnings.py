"""How often a study warns of a weak stratum when its strata have been shuffled.

python -m benchmarks.false_warnings STUDY... [--shuffles 200]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from judgelab.leaderboard.weak_strata import examine_strata, warnings_among, weak_strata_rows
from judgelab.measuring.evidence import Evidence
from judgelab.measuring.gathering import judge_study
from judgelab.store.database import Store
from judgelab.study.loading import open_study
from judgelab.testing.trial import QUIET


def warns(evidence: Evidence, seed: int) -> bool:
    """Without the ranking metric's veto, which could only make warnings rarer."""
    frame = evidence.items.frame
    shuffled = frame.with_columns(frame[name].shuffle(seed) for name in evidence.settings.strata)
    evidence = replace(evidence, items=replace(evidence.items, frame=shuffled))
    tests = [
        test
        for data in evidence.by_criterion()
        for test in examine_strata(data, {judge: {} for judge in data.answers})
    ]
    return bool(warnings_among(weak_strata_rows(tests)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", type=Path)
    parser.add_argument("--shuffles", type=int, default=200)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "store.duckdb"))
        for study in asked.studies:
            evidence = judge_study(open_study(study, store, QUIET), store, QUIET).evidence
            warned = sum(warns(evidence, seed) for seed in range(asked.shuffles))
            print(f"{study.parent.name}: {warned} of {asked.shuffles} shuffles have a warning")


if __name__ == "__main__":
    main()
