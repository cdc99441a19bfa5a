"""What the protocols share: one fit a seed, and the table of results."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, clone


@dataclass(frozen=True)
class Scores:
    """The accuracies of one method on one data set.

    Attributes
    ----------
    folds : ndarray of shape (n_seeds, n_folds)
    """

    folds: np.ndarray

    @property
    def mean(self) -> float:
        """The mean over seeds and folds."""
        return float(self.folds.mean())

    @property
    def std(self) -> float:
        """The standard deviation of the seeds' means."""
        return float(self.folds.mean(axis=1).std())

    def __str__(self) -> str:
        return f"{100 * self.mean:.1f} ± {100 * self.std:.1f}"


def seeded(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """Return a clone in which every ``random_state`` is `seed`."""
    names = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
    return clone(estimator).set_params(**dict.fromkeys(names, seed))
