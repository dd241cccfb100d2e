"""The ways to make a recipe: a map for one judge, and a vote, a mean or a blend for several."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from judgelab.model.rubric import NUMERIC_SCALES, Criterion, Scale
from judgelab.stats import maps
from judgelab.stats.arrays import Floats
from judgelab.stats.maps import Map, Target, tidy
from judgelab.stats.recipe import UNCHANGED, Recipe, Signal

_MAPS: dict[str, Callable[[Floats, Target], Map]] = {
    "offset": maps.offset,
    "quantile": maps.quantile,
    "isotonic": maps.isotonic,
    "threshold": maps.threshold,
}
_RIDGE_ITEMS = 10  # the weights are shrunk as if by so many items that showed no link
_LEAST_WEIGHT = 0.02  # of all, for a judge to be worth its calls


def methods_for(criterion: Criterion, judges: int) -> list[str]:
    """The simplest first, as it wins a tie."""
    is_numeric, is_binary = criterion.scale in NUMERIC_SCALES, criterion.scale is Scale.BINARY
    if judges == 1:
        numeric, binary = ["offset", "quantile", "isotonic"], ["threshold", "isotonic"]
        return [UNCHANGED, *numeric * is_numeric, *binary * is_binary]
    votes = ["vote"] * bool(criterion.levels)
    if not (is_numeric or is_binary):
        return [*votes, "blend"]
    then = "quantile" if is_numeric else "threshold"
    return [*votes, "mean", "blend", f"mean+{then}", f"blend+{then}"]


def fit(method: str, signals: Mapping[str, Signal], target: Target) -> Recipe:
    criterion, pooling, _, then = target.criterion, *method.partition("+")
    equal: dict[str, Any] = {"weights": dict.fromkeys(signals, 1 / len(signals))}
    if pooling == UNCHANGED and criterion.scale in NUMERIC_SCALES:
        same = tuple((end, end) for end in criterion.bounds)
        return Recipe(method=method, **equal, **_by_level(target), curve=same)
    if pooling in (UNCHANGED, "vote"):
        return Recipe(method=method, **equal, **_by_level(target))
    if criterion.scale not in (*NUMERIC_SCALES, Scale.BINARY):
        blend = _blend(
            {judge: each.shares for judge, each in signals.items()}, target.shares, target
        )
        return Recipe(method=method, **blend, **_by_level(target))
    numbers = {judge: each.number for judge, each in signals.items()}
    pooled = _blend(numbers, target.value[:, None], target) if pooling == "blend" else equal
    signal = Recipe.model_construct(method=method, **pooled).signal(numbers)[:, 0]
    known = np.isfinite(signal)
    fitted = _MAPS.get(then or pooling, maps.nearest)(signal[known], target.of(known))
    return Recipe(method=method, **pooled, **fitted)


def _by_level(target: Target) -> dict[str, Any]:
    """A tie goes to the level that the raters use most."""
    levels = target.criterion.levels
    commonest = np.argsort(-target.mean(target.shares), kind="stable")
    return {"by_level": bool(levels), "scores": [levels[each] for each in commonest]}


def _blend(values: Mapping[str, Floats], wanted: Floats, target: Target) -> dict[str, Any]:
    """Ridge regression with no negative weight. On categories, one weight serves every level."""
    judges, base = list(values), target.mean(wanted)
    stacked = np.stack(list(values.values()), axis=2)
    counted = np.isfinite(stacked) * target.weights[:, None, None]
    centres = (np.nan_to_num(stacked) * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1e-9)
    root = np.sqrt(target.weights / target.weights.mean())[:, None]
    design = (np.nan_to_num(stacked - centres) * root[:, :, None]).reshape(-1, len(judges))
    weights = _ridge(design, ((wanted - base) * root).ravel(), len(wanted))
    kept: Sequence[int] = np.flatnonzero(weights >= _LEAST_WEIGHT * weights.sum()).tolist() or [0]
    return {
        "weights": {judges[j]: tidy(weights)[j] for j in kept},
        "centres": {judges[j]: tidy(centres[:, j]) for j in kept},
        "base": tidy(base),
    }


def _ridge(design: Floats, wanted: Floats, items: int) -> Floats:
    from scipy.optimize import nnls  # slow to import

    gram = design.T @ design
    penalty = _RIDGE_ITEMS * gram.diagonal().mean() / items or 1.0
    root = np.linalg.cholesky(gram + penalty * np.eye(len(gram)))
    return np.asarray(nnls(root.T, np.linalg.solve(root, design.T @ wanted))[0])
