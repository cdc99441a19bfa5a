"""The known labels as tasks: classes, several yes-or-no labels, or numbers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from sklearn_dsgas.objectives.head import Head, LogisticHead, RidgeHead
from sklearn_dsgas.objectives.labels import Marker, as_numbers, is_known, is_labelled, known_values

ClassWeight = dict[object, float] | str | None


@dataclass(frozen=True, eq=False)
class Targets(ABC):
    """The rows of `y` that have a label and a weight, as one or more tasks.

    Attributes
    ----------
    positions : ndarray of shape (n_labelled,)
    values : ndarray of shape (n_labelled, n_tasks)
    weights : ndarray of shape (n_labelled, n_tasks)
        With a mean of 1 over each task's labels; 0 where a label is missing.
    """

    positions: np.ndarray
    values: np.ndarray
    weights: np.ndarray

    HEAD: ClassVar[type[Head]]

    def split(
        self, given: ArrayLike | None, groups: np.ndarray, fraction: float, seed: int
    ) -> tuple[Self, int]:
        """Return the rows with the validation part, given or drawn, last, and where it starts.

        `groups` numbers every sample's group; a drawn part keeps those together.
        """
        if given is None:
            held_out = self._draw(groups[self.positions], fraction, np.random.default_rng(seed))
        else:
            held_out = np.isin(self.positions, np.arange(len(groups))[np.asarray(given)])
            if not held_out.any():
                raise ValueError("validation holds no labelled sample.")
            self._check_given(held_out)
        return self[np.argsort(held_out, kind="stable")], int((~held_out).sum())

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        fields = {name: getattr(self, name)[rows] for name in ("positions", "values", "weights")}
        return replace(self, **fields)

    @property
    def evidence(self) -> int:
        """How many balanced samples these are worth, when models are compared on them."""
        return len(self.values)

    def units(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the scale and the shift that take outputs to the units of `y`."""
        return np.ones(1), np.zeros(1)

    def _draw(self, groups: np.ndarray, fraction: float, rng: np.random.Generator) -> np.ndarray:
        """Draw a mask of whole groups, evenly over the strata, that leaves enough to train on."""
        _, first, group, sizes = np.unique(groups, True, True, True)
        order = np.lexsort([rng.random(len(first)), self._strata()[first]])
        chosen = np.empty(len(order), bool)
        chosen[order] = np.diff(np.floor(np.arange(len(order) + 1) * fraction)) > 0
        # One scaffold can be most of a collection, and is then needed for training.
        chosen &= sizes <= max(fraction * len(groups), int(sizes.min()))
        for rows in self._untrained(chosen[group]):
            chosen[group[rows[0]]] = False
        return chosen[group]

    @abstractmethod
    def _strata(self) -> np.ndarray:
        """Return a number for each row, along which the validation part is spread."""

    @abstractmethod
    def _untrained(self, held_out: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the rows of each class or task that has no training row."""

    @abstractmethod
    def _check_given(self, held_out: np.ndarray) -> None:
        """Refuse a validation part that leaves too little to train on."""


@dataclass(frozen=True, eq=False)
class Classes(Targets):
    """Targets whose `values` are each row's class in each task, from 0.

    Attributes
    ----------
    classes : ndarray
        The classes, or for several labels their column numbers.
    marker : None, a number or a text
        What marked a missing label.
    negative : int
        What says "no" among several labels: 0 or -1.
    """

    classes: np.ndarray
    marker: Marker
    negative: int

    HEAD = LogisticHead

    @classmethod
    def read(
        cls, y: np.ndarray, sample_weight: np.ndarray, marker: Marker, class_weight: ClassWeight
    ) -> Self:
        """Check the labels and number the classes."""
        positions = _usable(y, sample_weight, marker)
        columns = y[positions].reshape(len(positions), -1).T
        codes, weights = np.zeros(columns.shape, np.int64), np.zeros(columns.shape)
        negative = -1 if y.ndim == 2 and (columns[is_known(columns, marker)] == -1).any() else 0
        for j, column in enumerate(columns):
            known = is_known(column, marker)
            values = known_values(column[known])
            if y.ndim == 1:
                check_classification_targets(values)
                classes, codes[j, known] = np.unique(values, return_inverse=True)
                _check_classes(classes, marker)
            elif not set(values.tolist()) <= {negative, 1}:
                found = np.unique(values).tolist()
                raise ValueError(f"Column {j} of y must hold {negative} and 1, got {found}.")
            else:
                classes, codes[j, known] = np.arange(len(columns)), values == 1
            if known.any():
                own = sample_weight[positions[known]]
                weights[j, known] = own * _class_weights(class_weight, values, own)
                weights[j] /= weights[j, known].mean()
        return cls(positions, codes.T, weights.T, classes, marker, negative)

    @property
    def evidence(self) -> int:
        """At most twice the labels outside each task's commonest class."""
        tasks = zip(self.values.T, self.weights.T > 0, strict=True)
        counts = (np.bincount(codes[known], minlength=1) for codes, known in tasks)
        return min(len(self.values), 2 * sum(int(own.sum() - own.max()) for own in counts))

    def _strata(self) -> np.ndarray:
        if self.values.shape[1] == 1:
            return self.values[:, 0]
        rarity = self.values / self.values.sum(axis=0).clip(min=1)  # By a row's rarest label.
        return np.where(rarity.any(axis=1), rarity.argmax(axis=1), -1)

    def _untrained(self, held_out: np.ndarray) -> Iterator[np.ndarray]:
        for codes, known in zip(self.values.T, self.weights.T > 0, strict=True):
            for code in np.setdiff1d(codes[known], codes[known & ~held_out]):
                yield np.flatnonzero(known & (codes == code))

    def _check_given(self, held_out: np.ndarray) -> None:
        for rows in self._untrained(held_out) if len(self.values.T) == 1 else ():
            name = self.classes[self.values[rows[0], 0]]
            raise ValueError(f"validation holds all labels of class {name.item()!r}.")


@dataclass(frozen=True, eq=False)
class Numbers(Targets):
    """Targets whose `values` are standardised, so that each counts alike, whatever its unit.

    Attributes
    ----------
    mean, scale : ndarray of shape (n_tasks,)
    """

    mean: np.ndarray
    scale: np.ndarray

    HEAD = RidgeHead

    @classmethod
    def read(cls, y: np.ndarray, sample_weight: np.ndarray) -> Self:
        """Check the numbers and standardise them."""
        y = as_numbers(y, "y")
        positions = _usable(y, sample_weight, None)
        values = y[positions].reshape(len(positions), -1)
        known = ~np.isnan(values)
        if not (present := known.any(axis=0)).all():
            raise ValueError(f"Column {present.argmin()} of y has no values to learn from.")
        weights = known * sample_weight[positions, None]
        mean = np.average(np.nan_to_num(values), axis=0, weights=weights)
        centred = np.nan_to_num(values - mean)
        scale = np.sqrt(np.average(centred**2, axis=0, weights=weights))
        standard = (centred / np.where(scale > 0, scale, 1)).astype(np.float32)
        return cls(
            positions, standard, weights * known.sum(axis=0) / weights.sum(axis=0), mean, scale
        )

    def units(self) -> tuple[np.ndarray, np.ndarray]:
        """Undo the standardising; see `Targets.units`."""
        return self.scale, self.mean

    def _strata(self) -> np.ndarray:
        """Return tenths of the rows by their mean target."""
        return self.values.mean(axis=1).argsort().argsort() * 10 // len(self.values)

    def _untrained(self, held_out: np.ndarray) -> Iterator[np.ndarray]:
        return (np.flatnonzero(known) for known in self.weights.T > 0 if held_out[known].all())

    def _check_given(self, held_out: np.ndarray) -> None:
        if not (trained := self.weights[~held_out].any(axis=0)).all():
            raise ValueError(f"validation holds all values of column {trained.argmin()} of y.")


def _usable(y: np.ndarray, sample_weight: np.ndarray, marker: Marker) -> np.ndarray:
    """Return the positions of the rows that have a label and a weight."""
    if not (labelled := is_labelled(y, marker)).any():
        markers = "None or NaN" if marker is None else f"None, NaN or {marker!r}"
        raise ValueError(f"y has no labels: all are {markers}.")
    if not sample_weight[labelled].any():
        raise ValueError("sample_weight is zero for all labelled samples.")
    return np.flatnonzero(labelled & (sample_weight > 0))


def _class_weights(class_weight: ClassWeight, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if class_weight != "balanced":
        return compute_sample_weight(class_weight, y)
    codes = np.unique(y, return_inverse=True)[1]
    return 1 / np.bincount(codes, weights)[codes]


def _check_classes(classes: np.ndarray, marker: Marker) -> None:
    if len(classes) < 2:
        advice = f" If {marker!r} is a class, pass unlabelled=None." * (marker is not None)
        raise ValueError(f"y has only one class, {classes[0].item()!r}.{advice}")
