"""Cross-validation where most samples have no label."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import (
    BaseCrossValidator,
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
)
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_consistent_length

from sklearn_dsgas.graphs import Graphs, Nodes
from sklearn_dsgas.objectives.labels import (
    Marker,
    as_groups,
    as_labels,
    is_labelled,
    known_values,
    pandas_index,
    settle_marker,
)
from sklearn_dsgas.parameters import RandomState


class LabelledKFold(BaseCrossValidator):
    """Folds that test on the rows with a label, and train on all the rest.

    Classes are stratified; numbers, and several labels a sample, are not. With `groups`, no group
    is in both parts of a fold, and that holds for its unlabelled rows too.

    Parameters
    ----------
    n_splits : int, default=5
    unlabelled : "auto", None, a number or a text, default="auto"
        As in `DSGASClassifier`.
    shuffle : bool, default=False
    random_state : int, RandomState or None, default=None

    See Also
    --------
    labelled_scorer : Scores a matrix of labels with gaps.

    Examples
    --------
    >>> y = [0, None, 1, 0, None, 1]
    >>> [(train.tolist(), test.tolist()) for train, test in LabelledKFold(2).split(y, y)]
    [([1, 3, 4, 5], [0, 2]), ([0, 1, 2, 4], [3, 5])]
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        n_splits: int = 5,
        *,
        unlabelled: Marker = "auto",
        shuffle: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.n_splits, self.unlabelled = n_splits, unlabelled
        self.shuffle, self.random_state = shuffle, random_state

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(
        self, X: object, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the positions of each fold's training and test rows.

        Parameters
        ----------
        X : collection of n_samples graphs, or Nodes
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
        groups : array-like of shape (n_samples,), optional
            Such as the molecules' scaffolds.

        Yields
        ------
        train, test : ndarray
        """
        check_consistent_length(X, y, groups)
        labels = as_labels(y)
        if isinstance(X, Graphs | Nodes) and (index := pandas_index(y)) is not None:
            from sklearn_dsgas.graphs.formats.frames import misaligned

            if (moved := np.arange(len(X))[X.label_order(index)] != np.arange(len(X))).any():
                raise misaligned(X.ids.item(moved.argmax()))
        rows = np.flatnonzero(is_labelled(labels, settle_marker(labels, self.unlabelled)))
        known = known_values(labels[rows]) if labels.ndim == 1 else rows
        stratified = labels.ndim == 1 and self._can_stratify(known)
        kinds = (KFold, StratifiedKFold) if groups is None else (GroupKFold, StratifiedGroupKFold)
        kind, group = kinds[int(stratified)], as_groups(groups, labels)
        folds = kind(self.n_splits, shuffle=self.shuffle, random_state=self.random_state)
        for _, test in folds.split(rows, known, None if groups is None else group[rows]):
            yield np.flatnonzero(~np.isin(group, group[rows[test]])), rows[test]

    def _can_stratify(self, labels: np.ndarray) -> bool:
        # Whole numbers that seldom repeat are a regression's.
        counts = np.unique(labels, return_counts=True)[1]
        repeats = counts.max(initial=0) >= self.n_splits and 2 * len(counts) <= len(labels)
        return bool(repeats) and type_of_target(labels) != "continuous"
