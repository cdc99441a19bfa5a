"""The classifier for graphs or nodes of which few have labels."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from sklearn_dsgas.estimators.supervised import BaseSupervised
from sklearn_dsgas.graphs import GraphsLike, NodesLike
from sklearn_dsgas.objectives.labels import (
    Marker,
    ambiguous_marker,
    as_labels,
    as_weights,
    is_known,
    is_labelled,
    known_values,
    settle_marker,
)
from sklearn_dsgas.objectives.targets import Classes, ClassWeight
from sklearn_dsgas.parameters import Constraints, StrOptions


@dataclass(repr=False, eq=False)
class DSGASClassifier(ClassifierMixin, BaseSupervised[Classes]):
    """Pretrain on all samples without labels, then search and train on the labelled ones.

    This is the paper's Algorithm 2 (appendix C.2), for graphs and for `Nodes`. The labels choose a
    network's architecture and train it. A validation part then decides what predicts: that
    network, a head on the frozen embeddings, or their average. `y` holds classes, or zeros and
    ones for several labels a sample. Read more in :doc:`/few-labels`.

    Parameters
    ----------
    transformer : DSGASTransformer or DSGASNodeTransformer, optional
        By default the one that suits `X`. A fitted one is copied and not pretrained again;
        to keep it fitted in a cross-validation, wrap it in ``FrozenEstimator``.
    pretrain : bool, default=True
        If False, the embeddings are untrained, and see only the labelled samples: the paper's
        DSGAS-P.
    search : str, searcher or Architecture, default="dsgas"
        How the labels choose the network; any that `DSGASTransformer` takes. ``"none"`` draws it
        at random, and a fitted ``architecture_`` skips the search.
    unlabelled : "auto", None, a number or a text, default="auto"
        Marks a missing label in `y`, as None and NaN always do. ``"auto"`` takes -1 for a missing
        label beside text, and for a class beside one other number; otherwise it asks.
    class_weight : dict or "balanced", optional
    validation_fraction : float, default=0.2
        The share of the labelled samples that is drawn, stratified, for validation.
    max_epochs : int or "auto", default="auto"
        The passes over the labelled samples in one training. ``"auto"`` is 30, or more for 150
        steps, and fewer on very large data. 0 trains no network, so the embeddings predict.
    timeout : float, optional
        The seconds that `fit` may take. Trials are left out and trainings are shortened to fit;
        the pretraining and the heads always run.
    patience : int, optional
        Stop after so many epochs in which the validation loss did not fall, and go back to
        the best state. By default the learning rate falls to zero, and the last state is kept.
    batch_size : int or "auto", default="auto"
        ``"auto"`` is 64 graphs, or all labelled nodes that fit in a pass.
    learning_rate : float or "auto", default="auto"
        The peak of the schedule. ``"auto"`` is 0.004 for graphs and 0.008 for nodes.
    random_state : int, RandomState or None, default=None
        It also seeds a transformer that has no seed of its own.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        With several labels a sample, their column numbers.
    unlabelled_ : None, a number or a text
        The marker, as `fit` settled it.
    predictor_ : {"embeddings", "network", "average"}
        What predicts. `describe` says it in words.
    validation_losses_ : dict of str to float
        The loss of each of those three on the validation part.
    architecture_ : Architecture or None
        What the labels chose; None if no network was trained.
    trials_ : dict of str to list
        The architectures that were tried, with their negative validation losses as ``score``.
    networks_ : tuple of torch.nn.Module
        The networks that have a share in the outputs.
    transformer_ : DSGASTransformer or DSGASNodeTransformer
        The pretrained transformer, which labels never change.
    head_ : {"linear", "kernel", "average"}
        The kind of head on its embeddings that did best on the validation part.
    coef_, intercept_ : ndarray of shape (n_outputs, width) and (n_outputs,)
        That head's linear part; it has one output for two classes.
    kernel_ : Kernel or None
        Its kernel part: an RBF kernel's ``gamma``, the rows that are its ``anchors``, and their
        ``coef``.
    baseline_ : ndarray of shape (n_outputs,), or None for nodes
        The mean output on the labelled graphs, which `explain` starts from.
    history_ : list of dict
        For each epoch of the chosen network's training, ``train_loss`` and ``valid_loss``.
    n_iter_ : int
        The number of those epochs.

    See Also
    --------
    DSGASRegressor : The same for numbers.
    LabelledKFold, labelled_scorer : Cross-validation with missing labels.

    References
    ----------
    Zhang, Wang, Zhang, Shen, Shen and Zhu, "Unsupervised Graph Neural Architecture Search with
    Disentangled Self-supervision", NeurIPS 2023, appendix C.2.

    Examples
    --------
    >>> import networkx as nx
    >>> from sklearn_dsgas import DSGASTransformer
    >>> graphs = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(4, 9)]
    >>> y = ["ring", -1, -1, -1, "ring", "star", -1, -1, -1, "star"]
    >>> model = DSGASClassifier(DSGASTransformer(), max_epochs=5, random_state=0).fit(graphs, y)
    >>> model.predict([nx.cycle_graph(9), nx.star_graph(9)]).tolist()
    ['ring', 'star']
    """

    _: KW_ONLY
    unlabelled: Marker = "auto"
    class_weight: ClassWeight = None

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseSupervised._parameter_constraints,
        "class_weight": [dict, StrOptions({"balanced"}), None],
    }

    def decision_function(self, X: GraphsLike | NodesLike) -> np.ndarray:
        """Return logits.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
        """
        logits = self._outputs(X)
        return logits[:, 0] if len(self.coef_) == 1 else logits

    def predict_proba(self, X: GraphsLike | NodesLike) -> np.ndarray:
        """Return the probability of each class, or of each of several labels.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        logits = self.decision_function(X)
        if self.multilabel_:
            return expit(logits)
        return softmax(np.c_[0 * logits, logits] if logits.ndim == 1 else logits, axis=1)

    def predict(self, X: GraphsLike | NodesLike) -> np.ndarray:
        """Return the likeliest class, or a zero or a one for each of several labels.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_labels)
        """
        proba = self.predict_proba(X)
        if self.multilabel_:
            return np.where(proba > 0.5, 1, self.negative_)
        return self.classes_[proba.argmax(1)]

    def score(
        self, X: GraphsLike | NodesLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the accuracy on the labelled rows; of several labels, all known ones count.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        float
        """
        check_is_fitted(self)
        samples = self.transformer_.level.samples(X)
        y = as_labels(y, samples)
        check_consistent_length(samples, y)
        fitted = [self.negative_] if self.multilabel_ else self.classes_.tolist()
        is_open = self.unlabelled == "auto" and self.unlabelled_ is None and -1 not in fitted
        if is_open and -1 in y[is_known(y, None)].tolist():
            raise ambiguous_marker()
        if not (rows := is_labelled(y, self.unlabelled_)).any():
            raise ValueError("y has no labels to score. In a cross-validation, use LabelledKFold.")
        predicted = self.predict(samples[rows])
        truth = known_values(np.where(is_known(y[rows], self.unlabelled_), y[rows], predicted))
        weight = as_weights(sample_weight, samples)[rows]
        return accuracy_score(truth, predicted, sample_weight=weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _read(self, y: np.ndarray, sample_weight: np.ndarray) -> Classes:
        return Classes.read(y, sample_weight, settle_marker(y, self.unlabelled), self.class_weight)

    def _keep(self, targets: Classes, y: np.ndarray) -> None:
        self.classes_, self.multilabel_ = targets.classes, y.ndim == 2
        self.unlabelled_, self.negative_ = targets.marker, targets.negative
