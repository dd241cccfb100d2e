"""How a check fails. Not by `assert`, which `python -O` removes."""

import numpy as np
from numpy.typing import ArrayLike

TOLERANCE = 1e-7


class Breach(Exception):
    """What a component did wrong and how to mend it, to follow the component's name."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Breach(otherwise)


def alike(one: ArrayLike, other: ArrayLike) -> bool:
    return bool(np.allclose(one, other, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True))
