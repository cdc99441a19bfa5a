"""Edge weights on the scale that `fit` saw."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sklearn_dsgas.features.scaling import MAX_MAGNITUDE
from sklearn_dsgas.graphs import GraphError, Packed
from sklearn_dsgas.graphs.errors import RowError

COMMON_SHARE = 0.1
"""Where this share of the weights is 1, a graph without weights is an ordinary one."""
OTHER_SCALE = 30.0
"""Weights that are all this factor away from 1 are not on the scale of unweighted edges."""


@dataclass(frozen=True)
class WeightScaler:
    """Divides the weights' magnitudes by their mean, and refuses graphs on another scale.

    Attributes
    ----------
    mean : float
    signed : bool
        Whether some weights were negative. The sign is then an edge feature.
    required : bool
        Whether a graph must come with weights, because 1 would be an unusual one.
    unweighted : bool
        Whether no graph came with weights.
    counts_repeats : bool, default=True
        Whether an edge that is repeated without weights counts for each time.
    """

    mean: float
    signed: bool
    required: bool
    unweighted: bool
    counts_repeats: bool = True

    @classmethod
    def fit(cls, graphs: Packed) -> Self:
        """Learn from the weights, or from their absence."""
        weights, bare = graphs.edge_weights(), ~graphs.weighted & (graphs.n_edges > 0)
        given = abs(weights[graphs.weighted.repeat(graphs.n_edges)])
        unusual = bool(len(given) and (given == 1).mean() < COMMON_SHARE)
        if unusual and bare.any() and _is_far_from_one(median := np.median(given)):
            cause = f"has no edge weights, but other graphs have weights near {median:.3g}."
            raise GraphError(int(bare.argmax()), f"{cause} Give them to all graphs or to none.")
        mean = float(abs(weights).mean(dtype=float)) if len(weights) else 1.0
        return cls(
            mean,
            bool((weights < 0).any()),
            unusual and not bare.any(),
            not len(given) and bool(bare.any()),
        )

    def transform(self, graphs: Packed) -> np.ndarray:
        """Return positive weights, of shape (n_edges,)."""
        if self.required and (bare := ~graphs.weighted & (graphs.n_edges > 0)).any():
            cause = (
                f"has no edge weights, but the model was fitted with weights near {self.mean:.3g}."
            )
            raise GraphError(int(bare.argmax()), cause)
        if graphs.weights is None:
            return graphs.edge_weights() * np.float32(min(1 / self.mean, MAX_MAGNITUDE))
        if not self.signed and (negative := graphs.weights < 0).any():
            edge, advice = int(negative.argmax()), "The model was fitted with no negative weights."
            raise graphs.at_edge(
                RowError(edge, f"has a weight of {graphs.weights[edge]:g}", advice)
            )
        if self.unweighted:
            owner = np.arange(len(graphs)).repeat(graphs.n_edges)
            near = np.bincount(owner, ~_is_far_from_one(abs(graphs.weights)), len(graphs))
            if (far := graphs.weighted & (graphs.n_edges > 0) & (near == 0)).any():
                cause = "has edge weights far from 1, but the model was fitted without weights."
                raise GraphError(int(far.argmax()), f"{cause} Leave them out, or fit with them.")
        weights = abs(graphs.weights)
        if not self.counts_repeats:
            weights[~graphs.weighted.repeat(graphs.n_edges)] = 1
        return np.minimum(weights / self.mean, MAX_MAGNITUDE)


def _is_far_from_one(weights: np.ndarray | np.floating) -> np.ndarray:
    return np.asarray((weights > OTHER_SCALE) | (weights < 1 / OTHER_SCALE))
