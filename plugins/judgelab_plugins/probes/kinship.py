"""Does the judge favour its own family's outputs more than the raters do?"""

import math

import numpy as np

from judgelab.sdk import Measure, Probe, Trial, Undefined
from judgelab_plugins.probes import terms
from judgelab_plugins.probes.terms import ORDERED, TRIFLE, more_or_less, points, span


def self_preference(trial: Trial) -> Measure:
    own, criterion = trial.own, trial.criterion
    if np.isnan(own).all():
        fields = "[FIELD_OF_A, FIELD_OF_B]" if criterion.sides else "FIELD"
        raise Undefined(f"authors are unknown; add `probes: {{author: {fields}}}` to the study")
    if not (own == 1).any():
        raise Undefined("no author is of its family; name them under `probes: {families: ...}`")
    if criterion.sides:
        parts = terms.favour_for(np.where(own.sum(axis=1) == 1, own[:, 0], np.nan), trial)
        words = "It errs toward its own family's side {} {} often than away from it."
    else:
        parts = terms.between_groups(terms.excess(trial), own[:, 0])
        words = "Against the raters, it gives its own family {} {} than it gives others."
    return Measure(
        terms=parts,
        size=terms.gap_between_groups,
        harmless=(-math.inf, TRIFLE * span(criterion)),
        neutral=0,
        sentence=lambda size: words.format(points(size, criterion), more_or_less(size)),
    )


PROBES = [
    Probe(
        name="self_preference",
        summary="Its favour for its own family's outputs, less the raters'.",
        scales=ORDERED,
        measure=self_preference,
    )
]
