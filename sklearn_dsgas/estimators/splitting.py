"""Cross-validation where most samples have no label."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator, KFold, StratifiedKFold

from sklearn_dsgas.models.targets import as_labels, is_known, known_values


class LabelledKFold(BaseCrossValidator):
    """Stratified folds that test on labelled rows only, and train on all the rest.

    scikit-learn's scorers would count the marker as a class. With several labels a sample,
    the folds are not stratified, and test on the rows that have them all.

    Parameters
    ----------
    n_splits : int, default=5
    unlabelled : object, default=-1
        As in `DSGASClassifier`.
    shuffle : bool, default=False
    random_state : int, RandomState or None, default=None

    Examples
    --------
    >>> y = [0, -1, 1, 0, -1, 1]
    >>> [(train.tolist(), test.tolist()) for train, test in LabelledKFold(2).split(y, y)]
    [([1, 3, 4, 5], [0, 2]), ([0, 1, 2, 4], [3, 5])]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        unlabelled: Any = -1,
        shuffle: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_splits, self.unlabelled = n_splits, unlabelled
        self.shuffle, self.random_state = shuffle, random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def _iter_test_indices(self, X: Any, y: Any, groups: Any) -> Iterator[np.ndarray]:
        y = as_labels(y)
        rows = np.flatnonzero(is_known(y, self.unlabelled).reshape(len(y), -1).all(axis=1))
        kind = StratifiedKFold if y.ndim == 1 else KFold
        folds = kind(self.n_splits, shuffle=self.shuffle, random_state=self.random_state)
        return (rows[test] for _, test in folds.split(rows, known_values(y[rows])))
