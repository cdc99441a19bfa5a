"""Turn principal components into factors that each hold one cause."""

from itertools import combinations

import numpy as np

INDEPENDENCE = 0.5
"""The weight of independence, beside 1 for simple structure."""

_ANGLES = np.linspace(-np.pi / 4, np.pi / 4, 181)
_SWEEPS = 12


def rotation(scores: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """Return the rotation after which each measure follows few factors, and these are independent.

    The first aim is quartimax: the sum of the loadings' fourth powers. The second is that of
    independent component analysis, the squared kurtosis, but only where it is negative. Evenly
    spread causes and classes have that, while a positive one mostly comes from a few outliers, and
    differs from sample to sample.

    Parameters
    ----------
    scores : ndarray of shape (n_samples, k)
        Uncorrelated, with unit variance.
    loadings : ndarray of shape (n_measures, k)

    Returns
    -------
    ndarray of shape (k, k)
    """
    k = scores.shape[1]
    total, most = np.eye(k), np.square(np.square(loadings).sum(axis=1)).sum()
    for _ in range(_SWEEPS):
        moved = False
        for pair in map(list, combinations(range(k), 2)):
            simplicity = _fourth_powers(loadings @ total[:, pair]) / most
            kurtosis = _fourth_powers(scores @ total[:, pair]) / len(scores) - 3
            aim = (simplicity + INDEPENDENCE / k * np.square(kurtosis.clip(max=0))).sum(axis=0)
            if aim.max() > aim[len(aim) // 2] + 1e-9:
                angle, moved = _ANGLES[aim.argmax()], True
                cos, sin = np.cos(angle), np.sin(angle)
                total[:, pair] = total[:, pair] @ [[cos, -sin], [sin, cos]]
        if not moved:
            break
    return total


def _fourth_powers(pair: np.ndarray) -> np.ndarray:
    """Sum the fourth powers of two columns turned by each angle, to shape (2, n_angles)."""
    z = pair[:, 0] + 1j * pair[:, 1]
    square, turn = z * z, np.exp(-2j * _ANGLES)
    even = 3 * np.sum(abs(square) ** 2) + (np.sum(square * square) * turn * turn).real
    odd = 4 * (np.sum(abs(square) * square) * turn).real
    return np.array([even + odd, even - odd]) / 8
