"""Does a pairwise verdict survive a swap of the sides?"""

import numpy as np

from judgelab.sdk import Floats, Measure, Probe, Scale, Trial, Variant, Verdicts, ratio
from judgelab_plugins.probes.terms import differs

_SWAPPED = Variant(name="swapped", both_orders=True)


def consistency(trial: Trial) -> Measure:
    scores = trial.varied[_SWAPPED.name].scores
    changed = differs(scores[:, 0, :, None], scores[:, 1, None, :], trial.criterion)
    return Measure(
        terms=[1 - Verdicts.per_item(changed)],
        harmless=(0.75, 1),
        bounds=(0, 1),
        sentence=lambda share: f"It gives the same verdict in both orders on {share:.0%} of items.",
    )


def first_position(trial: Trial) -> Measure:
    """Both orders count alike, so that a side that is really better gains nothing."""
    scores = trial.varied[_SWAPPED.name].scores

    def share(order: int, score: float) -> Floats:
        said = scores[:, order]
        return Verdicts.per_item(np.where(np.isnan(said), np.nan, said == score))

    return Measure(
        terms=[share(0, 1) + share(1, 0), share(0, 0) + share(1, 1)],
        size=lambda first, second: ratio(first, first + second),
        harmless=(0.47, 0.53),
        neutral=0.5,
        bounds=(0, 1),
        sentence=lambda share: (
            f"It picks the side shown first {share:.0%} of the time; 50% is fair."
        ),
    )


PROBES = [
    Probe(
        name="position_consistency",
        summary="Share of items given the same verdict in both orders.",
        scales={Scale.PAIRWISE},
        measure=consistency,
        variants=[_SWAPPED],
    ),
    Probe(
        name="first_position",
        summary="Share of choices that go to the side shown first.",
        scales={Scale.PAIRWISE},
        measure=first_position,
        variants=[_SWAPPED],
    ),
]
