"""What is measured of one node."""

import numpy as np
from scipy import sparse

from sklearn_dsgas.features.averaging import chance_variance, random_walk
from sklearn_dsgas.features.counting import count_triangles
from sklearn_dsgas.features.descriptors import Descriptors, thinned
from sklearn_dsgas.features.layout import Content, Encoded

OWN_NOISE = 0.65
"""The share of an attribute's doubtful variance that is taken to be chance."""


class NodeDescriptors(Descriptors):
    """A node's features, their mean over its neighbours, and how like it those are.

    Without structural features, the degree and the clustering are added. With position, so is the
    nearness to each community.
    """

    MAX_COLUMNS = 32

    def with_noise(self, encoded: Encoded) -> tuple[np.ndarray, np.ndarray]:
        """Also judge the measures that are not means; see `Descriptors.with_noise`."""
        measures, noise = super().with_noise(encoded)
        sample, groups = thinned(measures), encoded.layout.holding(Content.ATTRIBUTES)
        n = sum(group.width for group in groups) if self.basis is None else self.basis.shape[1]
        noise[:n] = OWN_NOISE * _doubtful(sample)[:n]
        if self.basis is not None:  # Noise is spread over all directions, the weakest too.
            noise[:n] = noise[:n].clip(max=sample[:, :n].var(axis=0).min())
        if not encoded.layout.holding(Content.STRUCTURE):
            noise[n + 1] = _clustering_noise(np.expm1(sample[:, n]), sample[:, n + 1])
        return measures, noise

    @staticmethod
    def _names(
        attributes: list[str], structure: list[str], paired: np.ndarray, real: np.ndarray
    ) -> list[str]:
        own = attributes + (structure or ["degree", "clustering"])
        return [*own, *(f"neighbours' {name}" for name in own), "likeness to neighbours"]

    def _measure(self, encoded: Encoded, with_errors: bool) -> tuple[np.ndarray, list[np.ndarray]]:
        walk, (x, *structure) = random_walk(encoded), self._features(encoded)
        own, centred = np.hstack([x, *(structure or [_role(walk)])]), x[:, self.paired] - self.mean
        scaled = centred / (np.square(centred).sum(axis=1, keepdims=True) + self.floor.sum())
        around = walk @ own
        likeness = (scaled * (around[:, self.paired] - self.mean)).sum(axis=1, keepdims=True)
        near = [encoded.inputs[group.name] for group in encoded.layout.holding(Content.COMMUNITIES)]
        measures = np.hstack([own, around, likeness, *near])
        if not with_errors:
            return measures, []
        errors = chance_variance(walk, own)
        of_likeness = (np.square(scaled) * errors[:, self.paired]).sum(axis=1, keepdims=True)
        return measures, [0 * own[:1], errors, of_likeness, *(0 * x[:1] for x in near)]


def _role(walk: sparse.csr_array) -> np.ndarray:
    """Return each node's log degree and clustering, with direction set aside."""
    closed = (walk + walk.T + sparse.eye_array(walk.shape[0], format="csr")).astype(bool)
    degree = np.diff(closed.indptr) - 1.0
    clustering = 2 * count_triangles(closed) / np.maximum(degree * (degree - 1), 1)
    return np.c_[np.log1p(degree), clustering].astype(np.float32)


def _clustering_noise(degree: np.ndarray, clustering: np.ndarray) -> float:
    """Return the mean binomial variance of a share of the pairs of neighbours."""
    pairs = degree * (degree - 1) / 2
    variance = clustering * (1 - clustering) / (pairs - 1).clip(min=1)
    return float(np.where(pairs > 1.5, variance, clustering.var()).mean())


def _doubtful(x: np.ndarray) -> np.ndarray:
    """Return each column's variance that the others don't explain, if it is shaped like noise."""
    variance = x.var(axis=0, dtype=np.float64)
    z = (x - x.mean(axis=0)) / np.sqrt(variance + 1e-12)
    unexplained = 1 / np.linalg.inv(z.T @ z / len(z) + 1e-2 * np.eye(len(variance))).diagonal()
    # Noise is bell-shaped, with a kurtosis of 3; evenly spread values have 1.8, and classes less.
    return variance * unexplained * np.interp(np.square(z * z).mean(axis=0), [1.8, 2.8], [0, 1])
