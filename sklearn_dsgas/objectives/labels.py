"""Labels as users give them, and which of them are missing."""

from collections.abc import Sized
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from sklearn_dsgas.graphs import Graphs, Nodes
from sklearn_dsgas.graphs.text import is_missing, parse_numbers

if TYPE_CHECKING:
    import pandas as pd

Marker = str | float | None
"""What stands in `y` for a missing label, besides None and NaN."""


def as_labels(y: ArrayLike | None, X: object = None) -> np.ndarray:
    """Return `y` as an array of shape (n_samples,) or (n_samples, n_labels).

    A pandas object that is indexed by the ids of the samples `X` is put in their order.
    """
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(X, Graphs | Nodes) and (index := pandas_index(y)) is not None:
        return as_labels(y)[X.label_order(index)]
    labels = sparse.csr_array(y).toarray() if sparse.issparse(y) else np.asarray(y)
    if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
        labels = np.asarray(y, dtype=object)  # numpy would make a class "nan" of a gap.
    if labels.ndim not in (1, 2):
        raise ValueError(f"y needs one row a sample, got shape {labels.shape}.")
    return column_or_1d(labels, warn=True) if labels.shape[1:] == (1,) else labels


def as_numbers(values: np.ndarray, name: str) -> np.ndarray:
    """Return floats of the same shape, with NaN for the missing ones; text may spell a number."""
    known, numbers = is_known(values, None), np.full(values.shape, np.nan)
    given = values[known]
    numbers[known] = given if given.dtype.kind in "biuf" else parse_numbers(map(str, given))
    if len(wrong := np.argwhere(known & ~np.isfinite(numbers))):
        value = values[tuple(wrong[0])]
        value = value.item() if isinstance(value, np.generic) else value
        raise ValueError(
            f"Row {wrong[0, 0]} of {name} holds {value!r}, which is not a finite number."
        )
    return numbers


def as_weights(sample_weight: ArrayLike | None, X: Graphs | Nodes) -> np.ndarray:
    """Return a weight of at least 0 for each sample; by default ones."""
    if sample_weight is None:
        return np.ones(len(X))
    weights = as_numbers(_one_a_sample(sample_weight, X, "sample_weight"), "sample_weight")
    if not (is_valid := weights >= 0).all():
        row = is_valid.argmin()
        raise ValueError(f"Row {row} of sample_weight is {weights[row]:g}, but must be 0 or more.")
    return weights


def as_groups(groups: ArrayLike | None, X: Sized) -> np.ndarray:
    """Return the number of each sample's group; by default each is its own."""
    if groups is None:
        return np.arange(len(X))
    names = _one_a_sample(groups, X, "groups")
    if not (present := is_known(names, None)).all():
        raise ValueError(f"Row {present.argmin()} has no group. Give it one of its own.")
    return np.unique(names.astype(str) if names.dtype == object else names, return_inverse=True)[1]


def _one_a_sample(values: ArrayLike, X: Sized, name: str) -> np.ndarray:
    if np.shape(array := as_labels(values, X)) != (len(X),):
        raise ValueError(f"{name} needs one value for each of {len(X)} samples, got {array.shape}.")
    return array


def pandas_index(y: object) -> "pd.Index | None":
    """Return the index of a Series or a DataFrame."""
    return getattr(y, "index", None) if hasattr(y, "iloc") else None


def settle_marker(y: np.ndarray, unlabelled: Marker) -> Marker:
    """Return the marker that ``unlabelled="auto"`` stands for with these labels.

    -1 marks a missing label beside text. It is a class beside one other number, and a number among
    fractions or numbers that seldom repeat. Anywhere else it could be either: the user has to say.
    """
    if unlabelled != "auto":
        return unlabelled
    values = set(y[is_known(y, None)].tolist())
    others = [value for value in values if str(value).strip() not in ("-1", "-1.0")]
    numbers = parse_numbers(map(str, others))
    is_text = any(isinstance(value, str) for value in others)
    if is_text and (np.isnan(numbers).any() or -1 in values):
        return -1
    seldom_repeat = y.ndim == 1 and len(others) >= max(20, is_known(y, -1).sum() / 2)
    if len(others) in (len(values), 1) or seldom_repeat or (numbers % 1 > 0).any():
        return None
    raise ambiguous_marker()


def ambiguous_marker() -> ValueError:
    """Return the error for a -1 that may or may not be a class."""
    return ValueError(
        "y holds -1, which could be a class or a missing label. Pass unlabelled=-1 if it marks "
        "missing labels, or unlabelled=None if it is a class. None and NaN always mark one."
    )


def is_known(y: np.ndarray, marker: Marker) -> np.ndarray:
    """Return which entries of `y` hold a label; None and NaN never do."""
    if y.dtype.kind in "biuf":
        return (y == y) & (y != marker if isinstance(marker, Real) else True)

    def known(label: object) -> bool:
        if isinstance(label, str):
            return marker is None or label != str(marker)  # An array of text has "-1".
        return not is_missing(label) and label != marker

    return np.vectorize(known, otypes=[bool])(y)


def is_labelled(y: np.ndarray, marker: Marker) -> np.ndarray:
    """Return which rows of `y` hold any label."""
    return np.asarray(is_known(y, marker).reshape(len(y), -1).any(axis=1))


def known_values(y: np.ndarray) -> np.ndarray:
    """Return labels in their own dtype, which markers of another type had made ``object``."""
    return np.array(y.tolist()) if y.dtype == object else y
