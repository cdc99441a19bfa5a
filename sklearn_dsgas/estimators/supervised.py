"""The parameters and the fit that the classifier and the regressor share."""

from abc import abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import ClassVar, Generic, Self, TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_consistent_length, check_is_fitted
from torch import Tensor

from sklearn_dsgas.devices import CPU, inference_device
from sklearn_dsgas.estimators.base import BaseTransformer, GraphEstimator
from sklearn_dsgas.estimators.graphs import DSGASTransformer
from sklearn_dsgas.estimators.nodes import DSGASNodeTransformer
from sklearn_dsgas.graphs import GraphsLike, NodesLike, are_nodes
from sklearn_dsgas.levels import Samples
from sklearn_dsgas.models.finetuning import FineTuning
from sklearn_dsgas.models.last_layer import choose_head, fit_last_layer, on_device
from sklearn_dsgas.objectives.labels import as_groups, as_labels, as_weights
from sklearn_dsgas.objectives.targets import Targets
from sklearn_dsgas.parameters import Constraints, Interval, RandomState, draw_seed
from sklearn_dsgas.training import History

T = TypeVar("T", bound=Targets)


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
class BaseSupervised(GraphEstimator, Generic[T]):
    """Pretrain, then fine-tune under a linear head. A subclass reads `y`, and predicts."""

    transformer: "BaseTransformer | FrozenEstimator | TransformerSettings | None" = None
    _: KW_ONLY
    pretrain: bool = True
    validation_fraction: float = 0.2
    max_epochs: int | str = "auto"
    patience: int = 10
    batch_size: int = 64
    learning_rate: float = 3e-4
    random_state: RandomState = None

    _parameter_constraints: ClassVar[Constraints] = {
        "transformer": [BaseTransformer, FrozenEstimator, TransformerSettings, None],
        "pretrain": ["boolean"],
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
        self,
        X: "GraphsLike | NodesLike",
        y: ArrayLike,
        validation: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Pretrain, then fine-tune.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            None and NaN mark a missing value.
        validation : array-like, optional
            The validation part, as a mask of shape (n_samples,) or as positions.
        sample_weight : array-like of shape (n_samples,), optional
            Only their ratios matter. A sample of weight 0 counts as unlabelled.
        groups : array-like of shape (n_samples,), optional
            Such as the molecules' scaffolds. The validation part is then drawn as whole groups.

        Returns
        -------
        self
        """
        self.check()
        if validation is not None and groups is not None:
            raise ValueError("groups only decides how validation is drawn. Pass one of the two.")
        seed, given = draw_seed(self.random_state), self._transformer_for(X)
        samples = given.level.samples(X)
        y = as_labels(y, samples)
        check_consistent_length(samples, y)
        targets, n_train = self._read(y, as_weights(sample_weight, samples)).split(
            validation, as_groups(groups, samples), self.validation_fraction, seed
        )

        labelled = samples[targets.positions]
        seen = slice(None) if self.pretrain else targets.positions
        transformer = self._pretrained(given, samples if self.pretrain else labelled, y[seen], seed)
        rows, C = _rows(transformer, labelled), targets.HEAD.DEFAULT_C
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
        last = fit_last_layer(rows, targets, n_train, C)
        self.head_, self.coef_, self.intercept_, self.kernel_ = last
        self._keep(targets, y)
        self.transformer_, self.history_ = transformer, history
        return self

    def set_params(self, **params: object) -> Self:
        """Set parameters; ``transformer__k`` and its kin work without a `transformer` too."""
        nested = any(name.startswith("transformer__") for name in params)
        if nested and params.get("transformer", self.transformer) is None:
            params["transformer"] = TransformerSettings()
        return super().set_params(**params)

    @abstractmethod
    def _read(self, y: np.ndarray, sample_weight: np.ndarray) -> T:
        """Check `y`, and return its known part."""

    def _keep(self, targets: T, y: np.ndarray) -> None:
        """Set the fitted attributes that describe the labels, if there are any."""

    def _outputs(self, X: "GraphsLike | NodesLike") -> np.ndarray:
        """Return the last layer's outputs, of shape (n_samples, n_outputs)."""
        check_is_fitted(self)
        last = on_device(self.coef_, self.kernel_, inference_device(self.transformer_.device))
        return _rows(self.transformer_, X, last) + self.intercept_

    def _transformer_for(self, X: "GraphsLike | NodesLike") -> BaseTransformer:
        given = getattr(self.transformer, "estimator", self.transformer)
        if isinstance(given, BaseTransformer):
            return given
        kind = DSGASNodeTransformer if are_nodes(X) else DSGASTransformer
        settings = given.get_params() if isinstance(given, TransformerSettings) else {}
        return kind().set_params(**settings)

    def _pretrained(
        self, given: BaseTransformer, samples: Samples, y: np.ndarray, seed: int
    ) -> BaseTransformer:
        """Return a fitted transformer that is this estimator's own."""
        if self.pretrain and hasattr(given, "model_"):
            return copy(given)
        transformer = clone(given)
        if transformer.random_state is None and self.random_state is not None:
            transformer.random_state = seed
        return transformer.set_params(**{} if self.pretrain else {"max_epochs": 0}).fit(samples, y)


def _rows(
    transformer: BaseTransformer,
    X: "GraphsLike | NodesLike",
    last: Callable[[Tensor], Tensor] | None = None,
) -> np.ndarray:
    """Return an array, whatever output the transformer is set to."""
    return transformer.model_.transform(
        X, inference_device(transformer.device), transformer.n_jobs, last
    )
