"""A sample in the terminal: what was drawn, and how to have it labelled."""

import shlex
from collections import Counter
from pathlib import Path

from judgelab import terminal
from judgelab.jobs.sample import SampleResult
from judgelab.model.figures import counted


def show_sample(result: SampleResult, *, study: Path) -> None:
    rows = result["sample"]
    arms = Counter(row["arm"] or "earlier" for row in rows)
    parts = ", ".join(f"{count:,} {arm}" for arm, count in arms.most_common())
    work = "to label" if result["round"] is None else "for a second look"
    answer = f"Chose {len(rows):,} of {result['population']:,} items {work}: {parts}."
    label = ["judgelab", "label", str(study), "--rater", "NAME", "--sample", result["to_label"]]
    name_it = "Name the file under `sample` in the study, so that its figures allow for the draw."
    if result["round"] is not None:
        steps = [
            "Have them labelled again, by someone who has not seen this file. They come shuffled, "
            "without any earlier label or score. A run then gives its figure before and after.",
            shlex.join([*label, "--round", str(result["round"])]),
        ]
    elif set(arms) == {"hard"}:
        steps = ["Hard items alone describe no population: use them to test the rubric."]
    elif not result["unlabelled"]:
        steps = [f"All of them have a label already. {name_it}"]
    elif result["to_label"] != result["file"]:
        waiting = counted(result["unlabelled"], "item")
        steps = [f"{name_it} Then label the {waiting} without a label:", shlex.join(label)]
    else:
        steps = [f"{name_it} Then label the items, with `judgelab label` or `judgelab sheets`."]
    lines = [("File", result["file"]), *terminal.under_one_label("Next", steps)]
    terminal.show_answer(terminal.screen(), result, answer, lines)
