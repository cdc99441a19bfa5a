"""Edge weights on the scale that `fit` saw."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sklearn_dsgas.features.scaling import MAX_MAGNITUDE
from sklearn_dsgas.graphs import GraphError, Packed
from sklearn_dsgas.graphs.errors import RowError
from sklearn_dsgas.graphs.formats.selection import WEIGHTS

COMMON_SHARE = 0.1
"""Where this share of the weights is 1, a graph without weights is an ordinary one."""
LEAST_CHANCE = 1e-4
"""Elsewhere it is one if so few edges could all weigh 1 by this chance."""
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
    share_of_ones : float
        The share of the weights that were 1; all, if some graph had none.
    unweighted : bool
        Whether no graph came with weights.
    name : str or None
        The attribute that held the weights.
    declined : bool
        Whether the user asked for no weights, so that later ones are left out too.
    counts_repeats : bool, default=True
        Whether an edge that is repeated without weights counts for each time.
    max_magnitude : float, default=MAX_MAGNITUDE
    """

    mean: float
    signed: bool
    share_of_ones: float
    unweighted: bool
    name: str | None = None
    declined: bool = False
    counts_repeats: bool = True
    max_magnitude: float = MAX_MAGNITUDE

    @classmethod
    def fit(cls, graphs: Packed) -> Self:
        """Learn from the weights, or from their absence."""
        weights, given = graphs.edge_weights(), graphs.weighted.repeat(graphs.n_edges)
        magnitudes = abs(weights[given])
        share = float((magnitudes == 1).mean()) if given.any() else 1.0
        if (odd := _lack_weights(graphs, share)).any() and _is_far_from_one(
            median := np.median(magnitudes)
        ):
            cause = f"has no edge weights, but other graphs have weights near {median:.3g}."
            raise GraphError(int(odd.argmax()), f"{cause} Give them to all graphs or to none.")
        return cls(
            mean=float(abs(weights).mean(dtype=float)) if len(weights) else 1.0,
            signed=bool((weights < 0).any()),
            share_of_ones=1.0 if odd.any() else share,
            unweighted=bool(len(weights) and not given.any()),
            name=graphs.origin.weight,
            declined=graphs.origin.declined,
        )

    def transform(self, graphs: Packed) -> np.ndarray:
        """Return positive weights, of shape (n_edges,)."""
        if self.name not in (None, *WEIGHTS) and ("edge", self.name) in graphs.origin.unread:
            raise GraphError(
                0, f"has its weights in {self.name!r}. Pass weight={self.name!r} again, as in fit."
            )
        if (odd := _lack_weights(graphs, self.share_of_ones)).any():
            cause = (
                f"has no edge weights, but the model was fitted with weights near {self.mean:.3g}."
            )
            raise GraphError(int(odd.argmax()), cause)
        if graphs.origin.weight and (self.declined or (self.unweighted and graphs.origin.doubtful)):
            graphs = replace(graphs, weights=None)
        if graphs.weights is None:
            return graphs.edge_weights() * np.float32(min(1 / self.mean, self.max_magnitude))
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
        return np.minimum(weights / self.mean, self.max_magnitude)


def _is_far_from_one(weights: np.ndarray | np.floating) -> np.ndarray:
    return np.asarray((weights > OTHER_SCALE) | (weights < 1 / OTHER_SCALE))


def _lack_weights(graphs: Packed, share_of_ones: float) -> np.ndarray:
    """Return which graphs have no weights, although weights of 1 throughout would be unlikely."""
    unlikely = share_of_ones ** (graphs.n_edges / 2) < LEAST_CHANCE
    return ~graphs.weighted & unlikely & (share_of_ones < COMMON_SHARE)
