"""Labels as users give them: classes or several yes-or-no labels, some of them missing."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d


def as_labels(y: Any) -> np.ndarray:
    """Return `y` as an array of shape (n_samples,) or (n_samples, n_labels)."""
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    labels = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
        labels = np.asarray(y, dtype=object)  # numpy would make a class "nan" of a gap.
    if labels.ndim not in (1, 2):
        raise ValueError(f"y needs one row a sample, got shape {labels.shape}.")
    return column_or_1d(labels, warn=True) if labels.shape[1:] == (1,) else labels


def is_known(y: np.ndarray, unlabelled: Any) -> np.ndarray:
    """Return which entries of `y` hold a label; None and NaN never do."""
    if y.dtype.kind in "biuf":
        return (y == y) & (y != unlabelled if isinstance(unlabelled, Real) else True)

    def known(label: Any) -> bool:
        if isinstance(label, str):
            return label != str(unlabelled) or unlabelled is None  # An array of text has "-1".
        return label is not None and str(label) not in ("nan", "<NA>") and label != unlabelled

    return np.vectorize(known, otypes=[bool])(y)


def is_labelled(y: np.ndarray, unlabelled: Any) -> np.ndarray:
    """Return which rows of `y` hold any label."""
    return np.asarray(is_known(y, unlabelled).reshape(len(y), -1).any(axis=1))


def known_values(y: np.ndarray) -> np.ndarray:
    """Return labels in their own dtype, which markers of another type had made ``object``."""
    return np.array(y.tolist()) if y.dtype == object else y


@dataclass(frozen=True, eq=False)
class Targets:
    """The labelled rows of `y`, as one or more classification tasks.

    Attributes
    ----------
    positions : ndarray of shape (n_labelled,)
    classes : ndarray
        The classes, or for several labels their column numbers.
    codes : ndarray of shape (n_labelled, n_tasks)
        Each row's class in each task, from 0.
    weights : ndarray of shape (n_labelled, n_tasks)
        From ``class_weight``, with a mean of 1 in each task; 0 where a label is missing.
    """

    positions: np.ndarray
    classes: np.ndarray
    codes: np.ndarray
    weights: np.ndarray

    @classmethod
    def read(cls, y: np.ndarray, unlabelled: Any, class_weight: Any) -> Self:
        """Check the labels and number the classes."""
        positions = np.flatnonzero(is_labelled(y, unlabelled))
        columns = y[positions].reshape(len(positions), y[:1].size).T
        codes, weights = np.zeros(columns.shape, np.int64), np.zeros(columns.shape)
        for j, column in enumerate(columns):
            known = is_known(column, unlabelled)
            values = known_values(column[known])
            check_classification_targets(values)
            classes, codes[j, known] = np.unique(values, return_inverse=True)
            _check_classes(classes, f"Column {j} of y" if y.ndim == 2 else "y", unlabelled)
            if y.ndim == 2 and classes.tolist() != [0, 1]:
                raise ValueError(f"Column {j} of y must hold 0 and 1, got {classes.tolist()}.")
            weights[j, known] = compute_sample_weight(class_weight, values)
            weights[j] /= weights[j, known].mean()
        classes = classes if y.ndim == 1 else np.arange(len(columns))
        return cls(positions, classes, codes.T, weights.T)

    def split(self, given: Any, n_samples: int, fraction: float, seed: int) -> tuple[Self, int]:
        """Return the rows with the validation part, given or drawn, last, and where it starts."""
        if given is None:
            held_out = self._draw(fraction, np.random.default_rng(seed))
        else:
            held_out = np.isin(self.positions, np.arange(n_samples)[np.asarray(given)])
            if not held_out.any():
                raise ValueError("validation holds no labelled sample.")
            for j, rows in self._untrained(held_out):
                name = self.classes[self.codes[rows[0], 0] if len(self.codes.T) == 1 else j]
                raise ValueError(f"validation holds all labels of class {name.item()!r}.")
        order = np.argsort(held_out, kind="stable")
        fields = self.positions[order], self.classes, self.codes[order], self.weights[order]
        return type(self)(*fields), int((~held_out).sum())

    def _untrained(self, held_out: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the task and the rows of each class that has no training row."""
        for j, (codes, known) in enumerate(zip(self.codes.T, self.weights.T > 0, strict=True)):
            for code in np.setdiff1d(codes[known], codes[known & ~held_out]):
                yield j, np.flatnonzero(known & (codes == code))

    def _draw(self, fraction: float, rng: np.random.Generator) -> np.ndarray:
        """Draw a stratified validation part, as a mask that leaves each class a training row."""
        strata = self.codes[:, 0]
        if self.codes.shape[1] > 1:  # By a row's rarest label.
            rarity = self.codes / self.codes.sum(axis=0)
            strata = np.where(rarity.any(axis=1), rarity.argmax(axis=1), -1)
        order = np.lexsort([rng.random(len(strata)), strata])
        chosen = np.empty(len(order), bool)
        chosen[order] = np.diff(np.floor(np.arange(len(order) + 1) * fraction)) > 0
        for _, rows in self._untrained(chosen):
            chosen[rows[0]] = False
        return chosen


def _check_classes(classes: np.ndarray, name: str, unlabelled: Any) -> None:
    if len(classes) < 2:
        found = f"only one class, {classes[0].item()!r}" if len(classes) else "no labels"
        raise ValueError(
            f"{name} has {found}, besides {unlabelled!r}, which marks unlabelled samples. "
            f"If {unlabelled!r} is a class, as in labels of -1 and 1, pass unlabelled=None."
        )
