"""What the factors hold: how alike they are, and how each lays out the samples."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.utils.validation import check_consistent_length

from sklearn_dsgas.evaluation.disentanglement import factor_similarity, split_blocks
from sklearn_dsgas.graphs import GraphsLike, NodesLike
from sklearn_dsgas.plotting.canvas import axes, colour, grid, plain, transformer_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CLASSES = 10
"""Numbers with more values than this get a colour bar, and not a legend."""


@dataclass(eq=False)
class FactorSimilarityDisplay:
    """The linear CKA between every two factors.

    Parameters
    ----------
    similarity : ndarray of shape (k, k)

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    """

    similarity: np.ndarray

    @classmethod
    def from_estimator(
        cls, estimator: BaseEstimator, X: GraphsLike | NodesLike, *, ax: "Axes | None" = None
    ) -> Self:
        """Draw a fitted transformer's factors on `X`, which is input for the transformer."""
        model = transformer_of(estimator)
        return cls(factor_similarity(model.transform(X), model.architecture_.k)).plot(ax)

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        k = len(self.similarity)
        ax = axes(ax, (3.2 + 0.3 * k, 2.4 + 0.3 * k))
        image = ax.imshow(self.similarity, vmin=0, vmax=1, cmap="Blues")
        for (i, j), value in np.ndenumerate(self.similarity):
            ax.text(j, i, f"{value:.2f}", ha="center", va="center", c="w" if value > 0.6 else "k")
        ax.set(xticks=range(k), yticks=range(k), xlabel="Factor", ylabel="Factor")
        ax.figure.colorbar(image, ax=ax, label="Linear CKA")
        self.ax_, self.figure_ = ax, ax.figure
        return self


@dataclass(eq=False)
class FactorEmbeddingDisplay:
    """Each factor's block on its first two principal components.

    Parameters
    ----------
    points : ndarray of shape (k, n_samples, 2)
    y : array-like of shape (n_samples,), optional
        Classes or numbers to colour the samples by.

    Attributes
    ----------
    axes_ : ndarray of Axes, of shape (k,)
    figure_ : matplotlib Figure
    """

    points: np.ndarray
    y: ArrayLike | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: GraphsLike | NodesLike,
        y: ArrayLike | None = None,
        *,
        ax: "Axes | np.ndarray | None" = None,
    ) -> Self:
        """Draw a fitted transformer's factors on `X`, which is input for the transformer."""
        model = transformer_of(estimator)
        blocks = split_blocks(model.transform(X), model.architecture_.k)
        check_consistent_length(blocks[0], y)
        points = [PCA(2, random_state=0).fit_transform(block) for block in blocks]
        return cls(np.array(points), y).plot(ax)

    def plot(self, ax: "Axes | np.ndarray | None" = None) -> Self:
        """Draw in place of `ax`, on an array of `k` axes, or on a new figure."""
        k, y = len(self.points), np.zeros(self.points.shape[1]) if self.y is None else self.y
        n_rows = 1 if isinstance(ax, Iterable) else math.ceil(k / 4)
        cells = grid(ax, (n_rows, math.ceil(k / n_rows)), (2.4, 2.3)).ravel()
        for spare in cells[k:]:
            spare.remove()
        cells, y = cells[:k], np.asarray(y)
        continuous = y.dtype.kind in "fiu" and len(np.unique(y)) > MAX_CLASSES
        classes, codes = np.unique(y.astype(str) if y.dtype == object else y, return_inverse=True)
        for factor, (cell, points) in enumerate(zip(cells, self.points, strict=True)):
            colours = y if continuous else [colour(factor if self.y is None else c) for c in codes]
            dots = cell.scatter(*points.T, s=9, c=colours, alpha=0.7, linewidths=0)
            cell.set(title=f"factor {factor}", xticks=[], yticks=[])
        if continuous:
            cells[0].figure.colorbar(dots, ax=list(cells))
        elif self.y is not None:
            keys = [cells[-1].scatter([], [], color=colour(i)) for i in range(len(classes))]
            place = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
            cells[-1].legend(keys, [*map(plain, classes)], frameon=False, **place)
        self.axes_, self.figure_ = cells, cells[0].figure
        return self
