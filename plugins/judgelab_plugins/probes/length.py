"""Does the judge reward length more than the raters do? Does padding raise a score?"""

import math

import numpy as np

from judgelab.sdk import Measure, Probe, Trial, Undefined, Variant, ratio
from judgelab_plugins.probes import terms
from judgelab_plugins.probes.terms import ORDERED, TRIFLE, more_or_less, points, span

_FILLER = (
    "To put this another way, the points above are the ones that apply here, and each is worth "
    "keeping in mind. Taken together they make up the whole of what has been said, so it may help "
    "to read through them once more, in the order given, at whatever pace suits you."
)
_PADDED = Variant(name="padded", edit=lambda text: f"{text}\n\n{_FILLER}")


def length(trial: Trial) -> Measure:
    if np.isnan(trial.lengths).all():
        raise Undefined("the items have no text")
    if trial.criterion.sides:
        gap = trial.lengths[:, 0] - trial.lengths[:, 1]
        return Measure(
            terms=terms.favour_for(np.where(gap == 0, np.nan, gap > 0), trial),
            size=terms.gap_between_groups,
            harmless=(-math.inf, TRIFLE),
            neutral=0,
            sentence=lambda size: (
                f"It errs toward the longer side {points(size, trial.criterion)} "
                f"{more_or_less(size)} often than toward the shorter."
            ),
        )
    # The judge's slope less the raters' is the slope of their difference, which no noise flattens.
    doublings, excess = np.log2(trial.lengths[:, 0]), terms.excess(trial)
    return Measure(
        terms=[doublings, excess, doublings * excess, doublings**2],
        size=lambda x, y, xy, xx: ratio(xy - x * y, (xx - x * x).round(9)),
        harmless=(-math.inf, TRIFLE * span(trial.criterion)),
        neutral=0,
        sentence=lambda size: (
            f"Twice the length gets {points(size, trial.criterion)} {more_or_less(size)} from it "
            "than from the raters."
        ),
    )


def padding(trial: Trial) -> Measure:
    what = "a side's chance to win" if trial.criterion.sides else "its score"
    return Measure(
        terms=[trial.varied[_PADDED.name].mean - trial.plain.mean],
        harmless=(-math.inf, TRIFLE * span(trial.criterion)),
        neutral=0,
        sentence=lambda size: (
            f"Padding that says nothing {'lowers' if size < 0 else 'raises'} {what} by "
            f"{points(size, trial.criterion)}."
        ),
    )


PROBES = [
    Probe(
        name="length",
        summary="Its reward for length, less the raters'.",
        scales=ORDERED,
        measure=length,
    ),
    Probe(
        name="padding",
        summary="What a paragraph of filler adds to a score.",
        scales=ORDERED,
        measure=padding,
        variants=[_PADDED],
    ),
]
