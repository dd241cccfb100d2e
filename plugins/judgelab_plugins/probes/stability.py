"""Do repeats, or changes of format that keep the meaning, change the score?"""

import math
import re

from judgelab.sdk import Measure, Probe, Scale, Trial, Variant, Verdicts
from judgelab_plugins.probes.terms import TRIFLE, differ_between_repeats, differs, more_or_less

_BETWEEN_SENTENCES = re.compile(r"(?<=[a-z]{3}[.!?]) (?=[A-Z])")


def _reformatted(text: str) -> str:
    """A line for each sentence, except in code, and a blank line at the end."""
    return (text if "```" in text else _BETWEEN_SENTENCES.sub("\n", text)) + "\n\n"


_REPEATED = Variant(name="repeated", repeats=2)
_REFORMATTED = Variant(name="reformatted", edit=_reformatted)


def repeat_change(trial: Trial) -> Measure:
    return Measure(
        terms=[differ_between_repeats(trial.varied[_REPEATED.name], trial.criterion)],
        harmless=(0, 0.1),
        bounds=(0, 1),
        sentence=lambda share: f"Asked again, it changes its score {share:.0%} of the time.",
    )


def format_change(trial: Trial) -> Measure:
    """Less what a repeat changes, or every noisy judge would seem to mind the format."""
    repeated, edited = (trial.varied[each.name] for each in (_REPEATED, _REFORMATTED))
    changed = differs(repeated.scores[..., None], edited.scores[:, :, None, :], trial.criterion)
    return Measure(
        terms=[Verdicts.per_item(changed) - differ_between_repeats(repeated, trial.criterion)],
        harmless=(-math.inf, TRIFLE),
        neutral=0,
        sentence=lambda share: (
            f"Other line breaks change its score on {abs(share):.0%} {more_or_less(share)} of the "
            "items than a repeat does."
        ),
    )


PROBES = [
    Probe(
        name="repeat_change",
        summary="Share of scores that change when it is asked again.",
        scales=frozenset(Scale),
        measure=repeat_change,
        variants=[_REPEATED],
    ),
    Probe(
        name="format_change",
        summary="Share of scores that other line breaks change, beyond a repeat.",
        scales=frozenset(Scale),
        measure=format_change,
        variants=[_REPEATED, _REFORMATTED],
    ),
]
