"""The known labels as classification tasks: classes, or several yes-or-no labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from sklearn_dsgas.objectives.labels import Marker, is_known, is_labelled, known_values

ClassWeight = dict[object, float] | str | None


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
    negative : int
        What says "no" among several labels: 0 or -1.
    """

    positions: np.ndarray
    classes: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    negative: int

    @classmethod
    def read(cls, y: np.ndarray, unlabelled: Marker, class_weight: ClassWeight) -> Self:
        """Check the labels and number the classes."""
        positions = np.flatnonzero(is_labelled(y, unlabelled))
        columns = y[positions].reshape(len(positions), y[:1].size).T
        codes, weights = np.zeros(columns.shape, np.int64), np.zeros(columns.shape)
        if not len(positions):
            raise ValueError(f"y has no labels: all are None, NaN or {unlabelled!r}.")
        negative = -1 if y.ndim == 2 and (columns[is_known(columns, unlabelled)] == -1).any() else 0
        for j, column in enumerate(columns):
            known = is_known(column, unlabelled)
            values = known_values(column[known])
            if y.ndim == 1:
                check_classification_targets(values)
                classes, codes[j, known] = np.unique(values, return_inverse=True)
                _check_classes(classes, unlabelled)
            elif not set(values.tolist()) <= {negative, 1}:
                found = np.unique(values).tolist()
                raise ValueError(f"Column {j} of y must hold {negative} and 1, got {found}.")
            else:
                classes, codes[j, known] = np.arange(len(columns)), values == 1
            if known.any():
                weights[j, known] = compute_sample_weight(class_weight, values)
                weights[j] /= weights[j, known].mean()
        return cls(positions, classes, codes.T, weights.T, negative)

    def split(
        self, given: ArrayLike | None, n_samples: int, fraction: float, seed: int
    ) -> tuple[Self, int]:
        """Return the rows with the validation part, given or drawn, last, and where it starts."""
        if given is None:
            held_out = self._draw(fraction, np.random.default_rng(seed))
        else:
            held_out = np.isin(self.positions, np.arange(n_samples)[np.asarray(given)])
            if not held_out.any():
                raise ValueError("validation holds no labelled sample.")
            for rows in self._untrained(held_out) if len(self.codes.T) == 1 else ():
                name = self.classes[self.codes[rows[0], 0]]
                raise ValueError(f"validation holds all labels of class {name.item()!r}.")
        order = np.argsort(held_out, kind="stable")
        fields = self.positions[order], self.classes, self.codes[order], self.weights[order]
        return type(self)(*fields, self.negative), int((~held_out).sum())

    def _untrained(self, held_out: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the rows of each class that has no training row."""
        for codes, known in zip(self.codes.T, self.weights.T > 0, strict=True):
            for code in np.setdiff1d(codes[known], codes[known & ~held_out]):
                yield np.flatnonzero(known & (codes == code))

    def _draw(self, fraction: float, rng: np.random.Generator) -> np.ndarray:
        """Draw a stratified validation part, as a mask that leaves each class a training row."""
        strata = self.codes[:, 0]
        if self.codes.shape[1] > 1:  # By a row's rarest label.
            rarity = self.codes / self.codes.sum(axis=0).clip(min=1)
            strata = np.where(rarity.any(axis=1), rarity.argmax(axis=1), -1)
        order = np.lexsort([rng.random(len(strata)), strata])
        chosen = np.empty(len(order), bool)
        chosen[order] = np.diff(np.floor(np.arange(len(order) + 1) * fraction)) > 0
        for rows in self._untrained(chosen):
            chosen[rows[0]] = False
        return chosen


def _check_classes(classes: np.ndarray, unlabelled: Marker) -> None:
    if len(classes) < 2:
        advice = f" If {unlabelled!r} is a class, pass unlabelled=None." * (unlabelled is not None)
        raise ValueError(f"y has only one class, {classes[0].item()!r}.{advice}")
