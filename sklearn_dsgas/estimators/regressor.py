"""The regressor for graphs or nodes of which few have targets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from sklearn_dsgas.estimators.supervised import BaseSupervised
from sklearn_dsgas.graphs import GraphsLike, NodesLike
from sklearn_dsgas.objectives.labels import as_labels, as_numbers, as_weights
from sklearn_dsgas.objectives.targets import Numbers


@dataclass(repr=False, eq=False)
class DSGASRegressor(RegressorMixin, BaseSupervised[Numbers]):
    """Pretrain on all samples without targets, then search and train on those that have some.

    This is `DSGASClassifier` with a squared loss, for graphs and for `Nodes`. `y` holds one number
    a sample or several, with None or NaN for the missing ones. Each column is standardised, so
    its unit does not matter.

    Parameters
    ----------
    transformer, pretrain, search, validation_fraction, max_epochs, timeout, patience
        As in `DSGASClassifier`.
    batch_size, learning_rate, random_state
        As in `DSGASClassifier`.

    Attributes
    ----------
    coef_, intercept_ : ndarray of shape (n_targets, width) and (n_targets,)
        The linear part of the head on the embeddings, in the targets' units.
    predictor_, validation_losses_, architecture_, trials_, networks_, transformer_
        As in `DSGASClassifier`; the losses are those of the standardised targets.
    head_, kernel_, baseline_, history_, n_iter_
        As in `DSGASClassifier`.

    See Also
    --------
    DSGASClassifier : The same for classes.
    LabelledKFold, labelled_scorer : Cross-validation with missing targets.

    References
    ----------
    Zhang, Wang, Zhang, Shen, Shen and Zhu, "Unsupervised Graph Neural Architecture Search with
    Disentangled Self-supervision", NeurIPS 2023, appendix C.2.

    Examples
    --------
    >>> import networkx as nx
    >>> paths = [nx.path_graph(n) for n in range(3, 33)]
    >>> diameters = [n - 1 if n % 2 else None for n in range(3, 33)]
    >>> model = DSGASRegressor(random_state=0).fit(paths, diameters)
    >>> model.predict([nx.path_graph(20)]).round().tolist()
    [19.0]
    """

    def predict(self, X: GraphsLike | NodesLike) -> np.ndarray:
        """Return the predicted targets.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs

        Returns
        -------
        ndarray of shape (n_samples,), or (n_samples, n_targets) for several
        """
        outputs = self._outputs(X)
        return outputs[:, 0] if len(self.coef_) == 1 else outputs

    def score(
        self, X: GraphsLike | NodesLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the R² on the known values; of several targets, the mean.

        A target with fewer than two known values has no R², and is left out.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        float
        """
        check_is_fitted(self)
        samples = self.transformer_.level.samples(X)
        y, weights = as_numbers(as_labels(y, samples), "y"), as_weights(sample_weight, samples)
        check_consistent_length(samples, y)
        y = y.reshape(len(y), -1)
        if y.shape[1] != len(self.coef_):
            raise ValueError(f"y has {y.shape[1]} targets, but the model has {len(self.coef_)}.")
        known = ~np.isnan(y) & (weights > 0)[:, None]
        if not len(columns := np.flatnonzero(known.sum(axis=0) > 1)):
            raise ValueError(
                "y has no two values to score. In a cross-validation, use LabelledKFold."
            )
        rows, predicted = known.any(axis=1), np.zeros(y.shape)
        predicted[rows] = self._outputs(samples[rows])
        scores = (
            r2_score(y[own, j], predicted[own, j], sample_weight=weights[own])
            for j, own in zip(columns, known.T[columns], strict=True)
        )
        return float(np.mean([*scores]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _read(self, y: np.ndarray, sample_weight: np.ndarray) -> Numbers:
        return Numbers.read(y, sample_weight)
