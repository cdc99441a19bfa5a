"""The classifier for graphs or nodes of which few have labels."""

from copy import copy
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import ClassVar, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from sklearn_dsgas.devices import CPU, inference_device
from sklearn_dsgas.estimators.base import BaseTransformer, GraphEstimator
from sklearn_dsgas.estimators.graphs import DSGASTransformer
from sklearn_dsgas.estimators.nodes import DSGASNodeTransformer
from sklearn_dsgas.graphs import GraphsLike, NodesLike, are_nodes
from sklearn_dsgas.levels import Samples
from sklearn_dsgas.models.finetuning import DEFAULT_C, FineTuning, choose_head
from sklearn_dsgas.objectives.head import Head
from sklearn_dsgas.objectives.labels import (
    Marker,
    ambiguous_marker,
    as_labels,
    is_known,
    is_labelled,
    known_values,
    settle_marker,
)
from sklearn_dsgas.objectives.targets import ClassWeight, Targets
from sklearn_dsgas.parameters import Constraints, Interval, RandomState, StrOptions, draw_seed
from sklearn_dsgas.training import History


class TransformerSettings(BaseEstimator):
    """Parameters for the transformer that suits `X`, which is not known before `fit`."""

    def __init__(self, **params: object) -> None:
        self.params = params

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """Return the parameters that were set."""
        return dict(self.params)

    def set_params(self, **params: object) -> Self:
        """Set parameters, and refuse those that no transformer has."""
        DSGASTransformer().set_params(**{k: v for k, v in params.items() if "__" not in k})
        self.params = self.params | params
        return self

    def __repr__(self) -> str:
        return f"TransformerSettings({', '.join(f'{k}={v!r}' for k, v in self.params.items())})"


@dataclass(repr=False, eq=False)
class DSGASClassifier(ClassifierMixin, GraphEstimator):
    """Pretrain on all samples without labels, then search and train on the labelled ones.

    This is the paper's Algorithm 2 (appendix C.2), for graphs and for `Nodes`. The weights
    learn from a training part of the labels, and the mixtures from a validation part. A
    logistic regression on all labels then gives the last layer.

    Parameters
    ----------
    transformer : DSGASTransformer or DSGASNodeTransformer, optional
        By default the one that suits `X`. A fitted one is copied and not pretrained again;
        to keep it fitted in a cross-validation, wrap it in ``FrozenEstimator``.
    pretrain : bool, default=True
        If False, start from random weights: the paper's DSGAS-P.
    unlabelled : "auto", None, a number or a text, default="auto"
        Marks a missing label in `y`, as None and NaN always do. ``"auto"`` takes -1 for a missing
        label beside text, and for a class beside one other number; otherwise it asks.
    class_weight : dict or "balanced", optional
    validation_fraction : float, default=0.2
        The share of the labelled samples that is drawn, stratified, for validation.
    max_epochs : int or "auto", default="auto"
        The most passes over the labelled samples; ``"auto"`` is a fixed budget of work.
        0 leaves the embeddings as they were pretrained.
    patience : int, default=10
        Stop after so many epochs in which the validation loss did not fall, and go back to
        the best state. The paper has 50.
    batch_size : int, default=64
    learning_rate : float, default=0.0003
        Adam's, for the weights.
    random_state : int, RandomState or None, default=None
        It also seeds a transformer that has no seed of its own.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        With several labels a sample, their column numbers.
    unlabelled_ : None, a number or a text
        The marker, as `fit` settled it.
    transformer_ : DSGASTransformer or DSGASNodeTransformer
        The fine-tuned transformer, with the ``architecture_``.
    coef_, intercept_ : ndarray of shape (n_outputs, width) and (n_outputs,)
        The last layer; it has one output for two classes.
    history_ : list of dict
        For each epoch of fine-tuning, ``train_loss``, ``valid_loss`` and the ``mixture``.
    n_iter_ : int
        The number of those epochs.

    See Also
    --------
    LabelledKFold, labelled_scorer : Cross-validation with missing labels.

    References
    ----------
    Zhang, Wang, Zhang, Shen, Shen and Zhu, "Unsupervised Graph Neural Architecture Search with
    Disentangled Self-supervision", NeurIPS 2023, appendix C.2.

    Examples
    --------
    >>> import networkx as nx
    >>> graphs = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(4, 9)]
    >>> y = ["ring", "ring", -1, -1, -1, "star", "star", -1, -1, -1]
    >>> model = DSGASClassifier(DSGASTransformer(max_epochs=2), random_state=0).fit(graphs, y)
    >>> model.predict([nx.cycle_graph(9), nx.star_graph(9)]).tolist()
    ['ring', 'star']
    """

    transformer: "BaseTransformer | FrozenEstimator | TransformerSettings | None" = None
    _: KW_ONLY
    pretrain: bool = True
    unlabelled: Marker = "auto"
    class_weight: ClassWeight = None
    validation_fraction: float = 0.2
    max_epochs: int | str = "auto"
    patience: int = 10
    batch_size: int = 64
    learning_rate: float = 3e-4
    random_state: RandomState = None

    _parameter_constraints: ClassVar[Constraints] = {
        "transformer": [BaseTransformer, FrozenEstimator, TransformerSettings, None],
        "pretrain": ["boolean"],
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "validation_fraction": [Interval(Real, 0, 1, closed="neither")],
        "patience": [Interval(Integral, 1, None, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        **{
            name: BaseTransformer._parameter_constraints[name]
            for name in ("max_epochs", "batch_size", "random_state")
        },
    }

    @torch.inference_mode(False)
    @torch.enable_grad()
    def fit(
        self, X: "GraphsLike | NodesLike", y: ArrayLike, validation: ArrayLike | None = None
    ) -> Self:
        """Pretrain, then fine-tune.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            Classes, or zeros and ones for several labels; `unlabelled` where they are missing.
        validation : array-like, optional
            The validation part, as a mask of shape (n_samples,) or as positions.

        Returns
        -------
        self
        """
        self.check()
        seed = draw_seed(self.random_state)
        given = getattr(self.transformer, "estimator", self.transformer)
        if not isinstance(given, BaseTransformer):
            kind = DSGASNodeTransformer if are_nodes(X) else DSGASTransformer
            given = kind().set_params(
                **given.get_params() if isinstance(given, TransformerSettings) else {}
            )
        samples = given.level.samples(X)
        y = as_labels(y, samples)
        marker = settle_marker(y, self.unlabelled)
        check_consistent_length(samples, y)
        targets = Targets.read(y, marker, self.class_weight)
        targets, n_train = targets.split(validation, len(y), self.validation_fraction, seed)

        labelled = samples[targets.positions]
        seen = slice(None) if self.pretrain else targets.positions
        transformer = self._pretrained(given, samples if self.pretrain else labelled, y[seen], seed)
        rows, C = _rows(transformer, labelled), DEFAULT_C
        history: History = []
        if validated := n_train < len(labelled):
            head, C = choose_head(rows, targets, n_train)
        if validated and self.max_epochs:
            device = inference_device(transformer.device)
            model = transformer.model_.copy(device)
            store = model.level.store(model.encoder, labelled, device)
            tuning = FineTuning(model=model.module, store=store, targets=targets, n_train=n_train)
            names = "batch_size", "max_epochs", "learning_rate", "patience"
            settings = {name: getattr(self, name) for name in names}
            history = tuning.run(head, **settings, seed=seed, verbose=transformer.verbose)
            transformer.model_ = model.copy(CPU)
            rows = _rows(transformer, labelled)
        head = Head.fit(rows, targets.codes, targets.weights, C)
        self.coef_, self.intercept_ = head.coefficients()
        self.transformer_, self.classes_, self.history_ = transformer, targets.classes, history
        self.multilabel_, self.unlabelled_, self.negative_ = y.ndim == 2, marker, targets.negative
        return self

    def decision_function(self, X: "GraphsLike | NodesLike") -> np.ndarray:
        """Return logits.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
        """
        check_is_fitted(self)
        logits = _rows(self.transformer_, X, self.coef_.T) + self.intercept_
        return logits[:, 0] if len(self.coef_) == 1 else logits

    def predict_proba(self, X: "GraphsLike | NodesLike") -> np.ndarray:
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

    def predict(self, X: "GraphsLike | NodesLike") -> np.ndarray:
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
        self, X: "GraphsLike | NodesLike", y: ArrayLike, sample_weight: ArrayLike | None = None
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
        check_consistent_length(samples, y, sample_weight)
        fitted = [self.negative_] if self.multilabel_ else self.classes_.tolist()
        is_open = self.unlabelled == "auto" and self.unlabelled_ is None and -1 not in fitted
        if is_open and -1 in y[is_known(y, None)].tolist():
            raise ambiguous_marker()
        if not (rows := is_labelled(y, self.unlabelled_)).any():
            raise ValueError("y has no labels to score. In a cross-validation, use LabelledKFold.")
        predicted = self.predict(samples[rows])
        truth = known_values(np.where(is_known(y[rows], self.unlabelled_), y[rows], predicted))
        weight = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return accuracy_score(truth, predicted, sample_weight=weight)

    def set_params(self, **params: object) -> Self:
        """Set parameters; ``transformer__k`` and its kin work without a `transformer` too."""
        nested = any(name.startswith("transformer__") for name in params)
        if nested and params.get("transformer", self.transformer) is None:
            params["transformer"] = TransformerSettings()
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _pretrained(
        self, given: BaseTransformer, samples: Samples, y: np.ndarray, seed: int
    ) -> BaseTransformer:
        """Return a fitted transformer that is this classifier's own."""
        if self.pretrain and hasattr(given, "model_"):
            return copy(given)
        transformer = clone(given)
        if transformer.random_state is None and self.random_state is not None:
            transformer.random_state = seed
        return transformer.set_params(**{} if self.pretrain else {"max_epochs": 0}).fit(samples, y)


def _rows(
    transformer: BaseTransformer, X: "GraphsLike | NodesLike", onto: np.ndarray | None = None
) -> np.ndarray:
    """Return an array, whatever output the transformer is set to."""
    return transformer.model_.transform(
        X, inference_device(transformer.device), transformer.n_jobs, onto
    )
