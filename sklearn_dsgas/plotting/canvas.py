"""What the displays share: the fitted transformer, axes, colours and plain text."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from sklearn_dsgas.estimators.base import BaseTransformer
from sklearn_dsgas.extras import extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.gridspec import SubplotSpec


def transformer_of(estimator: BaseEstimator) -> BaseTransformer:
    """Return the fitted transformer that an estimator is, or that it wraps."""
    while not isinstance(estimator, BaseTransformer):
        check_is_fitted(estimator)
        if isinstance(estimator, Pipeline):
            steps = (step for _, step in estimator.steps)
            inner = next((s for s in steps if hasattr(s, "history_")), None)
        else:
            inner = getattr(estimator, "best_estimator_", getattr(estimator, "transformer_", None))
        if inner is None:
            raise TypeError(f"Expected a DSGAS estimator or a Pipeline with one, got {estimator}.")
        estimator = inner
    check_is_fitted(estimator)
    return estimator


def axes(ax: "Axes | None", size: tuple[float, float]) -> "Axes":
    """Return `ax`, or else the axes of a new figure of `size` inches."""
    with extra("plot"):
        from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def grid(
    ax: "Axes | np.ndarray | None", shape: tuple[int, int], size: tuple[float, float]
) -> np.ndarray:
    """Return an array of axes: the one given, or one in place of `ax`, with cells of `size`."""
    if isinstance(ax, Iterable):
        if np.size(ax) != shape[0] * shape[1]:
            raise ValueError(f"Expected one axes or {shape[0] * shape[1]}, got {np.size(ax)}.")
        return np.reshape(ax, shape)
    whole = axes(ax, (size[0] * shape[1] + 1.5, size[1] * shape[0] + 0.6))
    cells = cast("SubplotSpec", whole.get_subplotspec()).subgridspec(*shape).subplots(squeeze=False)
    whole.remove()
    return cells


def colour(number: int) -> str:
    """Return the colour of a factor or an option."""
    return f"C{number}"


def plain(text: object) -> str:
    """Return text that matplotlib draws as it is, and not as a formula."""
    return str(text).replace("$", r"\$")
