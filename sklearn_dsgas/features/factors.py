"""The k factors of a data set, found without labels and before any architecture."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from sklearn_dsgas.features.descriptors import Measures
from sklearn_dsgas.features.layout import Encoded
from sklearn_dsgas.features.rotation import rotation
from sklearn_dsgas.graphs.matrices import times

FIT_SAMPLES = 20_000
RELIABILITY_POWER = 1.5
"""A measure weighs by the share of its variance that is not chance, to this power."""
REDUNDANCY_POWER = 0.15
"""It weighs less by the number of measures like it, to this power, so a lone one counts."""
N_FURTHER = 8
"""The components after the factors that the search is shown."""


@dataclass(frozen=True, eq=False)
class Factors:
    """The leading components of a sample's measures, rotated so that each holds one cause.

    They come in the order of the variance that they explain, and each rises with the first of the
    measures that weigh most in it.

    Attributes
    ----------
    descriptors : Measures
    centre, spread : ndarray of shape (n_measures,)
    limit : float
        A standardised measure levels off here, so that outliers neither make nor break a factor.
    projection : ndarray of shape (n_measures, k)
    offset : ndarray of shape (k,)
        The scores are ``measures @ projection - offset``, with unit variance in `fit`. A factor
        for which the samples differ too little is zero.
    correlations : ndarray of shape (n_measures, k)
    shares : ndarray of shape (k,)
        Each factor's part of the weighted measures' variance.
    """

    descriptors: Measures
    centre: np.ndarray
    spread: np.ndarray
    limit: float
    projection: np.ndarray
    offset: np.ndarray
    correlations: np.ndarray
    shares: np.ndarray

    @classmethod
    def fit(
        cls, descriptors: Measures, encoded: Encoded, k: int, rng: np.random.Generator
    ) -> tuple[Self, np.ndarray, np.ndarray]:
        """Find the factors.

        Returns
        -------
        factors : Factors
        scores : ndarray of shape (n_samples, k)
        further : ndarray of shape (n_samples, n_further)
            The next components, each with its variance over the factors' mean one.
        """
        measures, noise = descriptors.with_noise(encoded)
        sample = measures[rng.permutation(len(measures))[:FIT_SAMPLES]].astype(np.float64)
        centre, spread, limit = sample.mean(axis=0), sample.std(axis=0), 3.0
        varies = spread > 1e-4 * (1 + abs(centre))
        spread = np.where(varies, spread, np.inf)
        # A rare category varies through a few samples alone.
        rarity = (
            np.maximum((np.square((sample - centre) / spread) ** 2).mean(axis=0) / 3, 1) ** -0.5
        )
        reliability = (1 - noise / spread**2).clip(min=0) ** RELIABILITY_POWER
        weight = descriptors.weights * varies * rarity * reliability

        levelled = _levelled(sample, centre, spread, limit)
        mean, scale = levelled.mean(axis=0), varies / (levelled.std(axis=0) + 1e-12)
        z = (levelled - mean) * scale
        correlation = z.T @ z / len(z)
        weight *= (correlation**2 @ weight**2 + 1e-3) ** -REDUNDANCY_POWER
        # Communities and roles are found apart, so that no factor is a blend of the two.
        n_communities = descriptors.n_communities
        is_community = np.arange(len(weight))[::-1] < n_communities
        first = _Components.of(
            correlation, weight * is_community, min(k // 2, n_communities - 1), z
        )
        covered = correlation @ first.unmixing
        rest = _Components.of(
            correlation - covered @ covered.T, weight * ~is_community, k - covered.shape[1], z
        )
        unmixing = np.c_[first.unmixing, rest.unmixing - first.unmixing @ covered.T @ rest.unmixing]
        unmixing = _in_fixed_order(unmixing, weight[:, None] * (correlation @ unmixing))
        unmixing = np.pad(unmixing, ((0, 0), (0, k - unmixing.shape[1])))
        correlations, projection = correlation @ unmixing, scale[:, None] * unmixing
        shares = weight**2 @ correlations**2 / (weight**2 @ correlation.diagonal() + 1e-12)
        self = cls(
            descriptors, centre, spread, limit, projection, mean @ projection, correlations, shares
        )

        levelled = _levelled(measures, centre, spread, limit) - mean
        return (
            self,
            (levelled @ projection).astype(np.float32),
            (levelled * scale @ rest.further).astype(np.float32),
        )

    def scores(self, encoded: Encoded) -> np.ndarray:
        """Return each sample's place along each factor, of shape (n_samples, k)."""
        levelled = _levelled(
            self.descriptors.transform(encoded), self.centre, self.spread, self.limit
        )
        return (times(levelled, self.projection) - self.offset).astype(np.float32)


class _Components(NamedTuple):
    """Maps from standardised measures to the leading components, rotated, and to the next ones."""

    unmixing: np.ndarray
    further: np.ndarray

    @classmethod
    def of(cls, correlation: np.ndarray, weight: np.ndarray, most: int, z: np.ndarray) -> Self:
        variances, axes = np.linalg.eigh(correlation * np.outer(weight, weight))
        variances, axes = variances[::-1], weight[:, None] * axes[:, ::-1]
        found = int(np.sum(variances[: max(most, 0)] > 1e-3))
        unmixing = axes[:, :found] / np.sqrt(variances[:found])
        unmixing = unmixing @ rotation(z @ unmixing, weight[:, None] * (correlation @ unmixing))
        usual = variances[: max(found, 1)].mean() + 1e-3
        return cls(unmixing, axes[:, found : found + N_FURTHER] / np.sqrt(usual))


def _levelled(
    measures: np.ndarray, centre: np.ndarray, spread: np.ndarray, limit: float
) -> np.ndarray:
    return np.tanh((measures - centre) / (spread * limit))


def _in_fixed_order(unmixing: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    # Of measures that mirror each other, such as two categories' shares, the first sets the sign.
    # With a bar of 0.9, signs flip between samples ten times as often.
    leading = (abs(loadings) >= 0.8 * abs(loadings).max(axis=0, initial=0)).argmax(axis=0)
    signs = np.sign(loadings[leading, np.arange(len(leading))])
    return (unmixing * signs)[:, np.argsort(-np.square(loadings).sum(axis=0), kind="stable")]
