"""What is measured of a node in a typed graph."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sklearn_dsgas.features.descriptors import thinned
from sklearn_dsgas.features.layout import Encoded
from sklearn_dsgas.features.node_descriptors import OWN_NOISE
from sklearn_dsgas.features.typed_encoding import TypedEncoder

N_PATTERNS = 4
"""The principal directions of the features that are measured along each relation."""


@dataclass(frozen=True, eq=False)
class TypedDescriptors:
    """A node's number of neighbours in each relation, and its features' patterns along each.

    With position, its nearness to each community comes last. The methods are those of
    `Descriptors`.

    Attributes
    ----------
    bases : tuple of (str, ndarray)
        A group of features, and the map from it to some measures.
    names : tuple of str
    n_communities : int
    noise : ndarray of shape (len(names),)
        The share of each measure's variance that is put down to chance.
    """

    bases: tuple[tuple[str, np.ndarray], ...]
    names: tuple[str, ...]
    n_communities: int
    noise: np.ndarray

    @classmethod
    def fit(cls, encoder: TypedEncoder, encoded: Encoded, rng: np.random.Generator) -> Self:
        """Find each group's patterns, and name them after the attributes that weigh most."""
        starts, names = encoder.starts, [f"degree in {name}" for name in encoder.followed]
        columns = np.eye(starts[-1], dtype=np.float32)
        attributes, patterns = encoder.attribute_names(encoded.graphs), {}
        for group in ("own", *encoder.followed) if encoder.encoders else ():
            patterns[group], heaviest = _patterns(encoder, encoded.inputs[group])
            where = "of its own attributes" if group == "own" else f"along {group}"
            names += (
                f"pattern {i} {where} [{', '.join(attributes[j] for j in top)}]"
                for i, top in enumerate(heaviest.T)
            )
        along = {group: basis for group, basis in patterns.items() if group != "own"}
        # Nothing tells what part of a node's own features and degrees is chance.
        n_own = starts[1] + (patterns["own"].shape[1] if patterns else 0)
        chance = [np.full(n_own, OWN_NOISE)]
        chance += encoder.chance_shares(encoded.graphs, along, rng).values() if along else ()
        bases, position = [("own", columns[:, : starts[1]]), *patterns.items()], encoder.position
        communities = position.names if position else ()
        if position:
            bases.append(("own", columns[:, starts[-2] :] @ position.centres.T))
        noise = np.hstack([*chance, np.zeros(len(communities))])
        return cls(tuple(bases), (*names, *communities), len(communities), noise)

    @property
    def weights(self) -> np.ndarray:
        """All measures count the same."""
        return np.ones(len(self.names))

    def transform(self, encoded: Encoded) -> np.ndarray:
        """Return the measures, of shape (n_samples, len(names))."""
        return np.hstack([encoded.inputs[group] @ basis for group, basis in self.bases])

    def with_noise(self, encoded: Encoded) -> tuple[np.ndarray, np.ndarray]:
        """Return the measures, and the variance that each owes to chance."""
        measures = self.transform(encoded)
        return measures, self.noise * measures.var(axis=0)


def _patterns(encoder: TypedEncoder, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the principal directions among the features' columns, and their 3 main attributes."""
    first, *inner, last, width = encoder.starts[1:]
    axes = np.linalg.eigh(np.atleast_2d(np.cov(thinned(x)[:, first:last].T, bias=True)))[1]
    axes = axes[:, ::-1][:, :N_PATTERNS].astype(np.float32)
    parts = zip(
        encoder.encoders.values(),
        np.split(axes, np.subtract(inner, first).astype(int)),
        strict=True,
    )
    loadings = np.vstack([own.basis @ part for own, part in parts])
    heaviest = np.argsort(-abs(loadings), axis=0, kind="stable")[:3]
    axes *= np.sign(loadings[heaviest[0], range(axes.shape[1])])
    return np.pad(axes, ((first, width - last), (0, 0))), heaviest
