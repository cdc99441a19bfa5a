"""Named measurements of each sample, among which the factors are found."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from sklearn_dsgas.features.averaging import log_degree
from sklearn_dsgas.features.layout import Content, Encoded
from sklearn_dsgas.graphs import Matrix
from sklearn_dsgas.graphs.matrices import dense, stack, times

REDUCED = 24
"""Wide attributes are reduced to so many directions."""
PAIRED = 12
"""How alike neighbours are is measured in so many attributes, those that vary most."""
FIT_ROWS = 20_000


class Measures(Protocol):
    """What `Factors` needs of `Descriptors`."""

    @property
    def names(self) -> tuple[str, ...]:
        """The measures' names."""

    @property
    def n_communities(self) -> int:
        """How many of the last measures are the nearness to a community."""

    @property
    def weights(self) -> np.ndarray:
        """How much each measure counts."""

    def transform(self, encoded: Encoded) -> np.ndarray:
        """Return the measures."""

    def with_noise(self, encoded: Encoded) -> tuple[np.ndarray, np.ndarray]:
        """Return the measures, and the variance that each owes to chance."""


@dataclass(frozen=True, eq=False)
class Descriptors(ABC):
    """Measures samples. Each level has a subclass.

    Attributes
    ----------
    basis : ndarray of shape (width, n_directions) or None
        Reduces wide attributes.
    paired : ndarray
        The attributes that are compared between neighbours.
    real : ndarray
        Those of `paired` that are not categories, so that their spread says something new.
    mean : ndarray of shape (len(paired),)
    floor : ndarray of shape (len(paired) + 1,)
        Added to a variance of each, and of the degree, before dividing by it.
    names : tuple of str
    n_communities : int, default=0
        How many of the last measures are the nearness to a community.
    """

    basis: np.ndarray | None
    paired: np.ndarray
    real: np.ndarray
    mean: np.ndarray
    floor: np.ndarray
    names: tuple[str, ...]
    n_communities: int = 0

    MAX_COLUMNS: ClassVar[int]
    """More attribute columns than this are wide."""

    @classmethod
    def fit(cls, encoded: Encoded, columns: dict[str, list[str]], seed: int) -> Self:
        """Choose what to measure, given the name of each column of each group."""
        x, names, basis = _attributes(encoded), columns.get("attributes", []), None
        if x.shape[1] > cls.MAX_COLUMNS:
            rows = thinned(cls._of_samples(x, encoded))
            directions = randomized_svd(rows, min(REDUCED, *rows.shape), random_state=seed)[2]
            heaviest = (", ".join(names[j] for j in np.argsort(-abs(w))[:3]) for w in directions)
            names = [f"pattern {i} of the attributes [{top}]" for i, top in enumerate(heaviest)]
            x = x @ (basis := directions.T.astype(np.float32))
        sample = dense(thinned(x))
        paired = np.argsort(-sample.var(axis=0), kind="stable")[:PAIRED]
        sample = sample[:, paired]
        real = np.flatnonzero([len(np.unique(column)) > 2 for column in sample.T])
        floor = 0.1 * np.append(sample.var(axis=0), log_degree(encoded).var()) + 1e-6
        groups = encoded.layout.holding(Content.CHEMISTRY, Content.STRUCTURE)
        structure = [name for group in groups for name in columns[group.name]]
        communities = columns.get("communities", [])
        listed = *cls._names(names, structure, paired, real), *communities
        moments = sample.mean(axis=0), floor.astype(np.float32)
        return cls(basis, paired, real, *moments, listed, len(communities))

    @property
    def weights(self) -> np.ndarray:
        """How much each measure counts in finding the factors, before the data are seen."""
        return np.ones(len(self.names))

    def transform(self, encoded: Encoded) -> np.ndarray:
        """Return the measures, of shape (n_samples, len(names))."""
        return self._measure(encoded, with_errors=False)[0]

    def with_noise(self, encoded: Encoded) -> tuple[np.ndarray, np.ndarray]:
        """Return the measures, and the variance that each owes to being a mean of few terms."""
        measures, errors = self._measure(encoded, with_errors=True)
        return measures, np.hstack([np.ma.masked_invalid(e).mean(axis=0).filled(0) for e in errors])

    def _features(self, encoded: Encoded) -> list[np.ndarray]:
        """Return the nodes' attributes, and then each group of computed features."""
        x = _attributes(encoded)
        groups = encoded.layout.holding(Content.CHEMISTRY, Content.STRUCTURE)
        structure = (dense(encoded.inputs[group.name]) for group in groups)
        return [dense(x if self.basis is None else times(x, self.basis)), *structure]

    @staticmethod
    def _of_samples(x: Matrix, encoded: Encoded) -> Matrix:
        """Return one row a sample, from one row a node."""
        return x

    @staticmethod
    @abstractmethod
    def _names(
        attributes: list[str], structure: list[str], paired: np.ndarray, real: np.ndarray
    ) -> list[str]:
        """Name the measures, in the order of `_measure`'s columns."""

    @abstractmethod
    def _measure(self, encoded: Encoded, with_errors: bool) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return the measures; and if asked, their squared standard errors in runs of columns."""


def thinned(x: Matrix) -> Matrix:
    """Return evenly spread rows, enough for statistics."""
    return x[:: max(x.shape[0] // FIT_ROWS, 1)]


def _attributes(encoded: Encoded) -> Matrix:
    groups = [encoded.inputs[group.name] for group in encoded.layout.holding(Content.ATTRIBUTES)]
    return stack(groups or [np.empty((encoded.graphs.node_ptr[-1], 0), np.float32)], axis=1)
