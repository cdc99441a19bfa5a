"""Any scikit-learn scorer, on the known labels alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, get_tags

from sklearn_dsgas.objectives.labels import Marker, as_labels, is_known, is_labelled, known_values

Scorer = Callable[[BaseEstimator, object, ArrayLike], float]

_ON_WHOLE_ROWS = ("accuracy", "f1_", "precision_", "recall_", "jaccard_")


def labelled_scorer(scoring: str | Scorer) -> Scorer:
    """Return a scorer that passes over missing labels.

    None and NaN are missing, and so is the marker that a `DSGASClassifier` was fitted with. With
    several labels a sample, each column is scored on the rows that have it, and the result is the
    mean over the columns that hold both classes. ``"accuracy"``, ``"f1_micro"`` and the other
    names that scikit-learn defines on whole rows keep that meaning.

    Parameters
    ----------
    scoring : str or callable
        The name of a scikit-learn scorer, or a scorer.

    Returns
    -------
    callable
        For the ``scoring`` of a cross-validation or a grid search.

    See Also
    --------
    LabelledKFold : Folds that test on the rows with a label.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> model = DummyClassifier().fit([[0], [0], [0]], [1, 1, 0])
    >>> labelled_scorer("accuracy")(model, [[0], [0], [0]], [1, None, 0])
    0.5
    """
    on_whole_rows = isinstance(scoring, str) and scoring.startswith(_ON_WHOLE_ROWS)
    return _LabelledScorer(get_scorer(scoring), on_whole_rows)


@dataclass(frozen=True)
class _LabelledScorer:
    scorer: Scorer
    on_whole_rows: bool

    def __call__(self, estimator: BaseEstimator, X: object, y: ArrayLike) -> float:
        labels, marker = as_labels(y, X), _marker_of(estimator)
        if not len(rows := np.flatnonzero(is_labelled(labels, marker))):
            raise ValueError("y has no labels to score. In a cross-validation, use LabelledKFold.")
        X, labels = _safe_indexing(X, rows), labels[rows]
        if labels.ndim == 1:
            return self.scorer(estimator, X, known_values(labels))

        known, output = (
            is_known(labels, marker),
            cache(lambda method: getattr(estimator, method)(X)),
        )
        if self.on_whole_rows:  # A gap counts as a label that is rightly left out.
            truth, predicted = (np.where(known, x, 0) == 1 for x in (labels, output("predict")))
            return self.scorer(_Recorded(estimator, lambda _: predicted), rows, truth)
        scores = []
        for j, present in enumerate(known.T):
            truth = known_values(labels[present, j])
            if len(classes := np.unique(truth)) > is_classifier(estimator):
                column = _Recorded(estimator, _column(output, j, present), classes)
                scores.append(self.scorer(column, rows[present], truth))
        if not scores:
            raise ValueError("No column of y holds both classes, so there is nothing to score.")
        return float(np.mean(scores))


class _Recorded:
    """Stands in for an estimator, with outputs that are already computed."""

    def __init__(
        self,
        estimator: BaseEstimator,
        output: Callable[[str], np.ndarray],
        classes: np.ndarray | None = None,
    ) -> None:
        self.estimator, self.classes_ = estimator, np.arange(2) if classes is None else classes
        for name in ("predict", "predict_proba", "decision_function"):
            if hasattr(estimator, name):
                setattr(self, name, _method(name, output))

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)


def _method(name: str, output: Callable[[str], np.ndarray]) -> Callable[[object], np.ndarray]:
    def method(X: object) -> np.ndarray:
        return output(name)

    method.__name__ = name  # Scorers tell probabilities from logits by it.
    return method


def _column(
    output: Callable[[str], np.ndarray], j: int, rows: np.ndarray
) -> Callable[[str], np.ndarray]:
    """Return the outputs for one label, shaped as those of a model of that label alone."""

    def own(method: str) -> np.ndarray:
        if isinstance(values := output(method), list):
            return values[j][rows]
        column = np.asarray(values)[rows, j]
        return np.c_[1 - column, column] if method == "predict_proba" else column

    return own


def _marker_of(estimator: BaseEstimator) -> Marker:
    if isinstance(estimator, Pipeline):
        return _marker_of(estimator[-1])
    if hasattr(estimator, "best_estimator_"):
        return _marker_of(estimator.best_estimator_)
    return getattr(estimator, "unlabelled_", None)
