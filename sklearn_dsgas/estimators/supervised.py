"""The parameters and the fit that the classifier and the regressor share."""

import math
import time
from abc import abstractmethod
from copy import copy
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from sklearn_dsgas.devices import inference_device
from sklearn_dsgas.estimators.base import BaseTransformer, GraphEstimator
from sklearn_dsgas.estimators.graphs import DSGASTransformer
from sklearn_dsgas.estimators.nodes import DSGASNodeTransformer
from sklearn_dsgas.graphs import GraphsLike, NodesLike, are_nodes
from sklearn_dsgas.levels import Samples
from sklearn_dsgas.models.explanation import explain
from sklearn_dsgas.models.last_layer import fit_last_layer
from sklearn_dsgas.models.selection import Report, add_networks
from sklearn_dsgas.models.supervised import SupervisedModel
from sklearn_dsgas.objectives.labels import as_groups, as_labels, as_weights
from sklearn_dsgas.objectives.targets import Targets
from sklearn_dsgas.parameters import Constraints, Interval, RandomState, StrOptions, draw_seed
from sklearn_dsgas.search import SEARCHES, LabelledProblem, Searcher, as_searcher
from sklearn_dsgas.spaces import Architecture, SupervisedSpace
from sklearn_dsgas.training import Budget

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

BASELINE_SAMPLES = 512


class TransformerSettings(BaseEstimator):
    """Parameters for the transformer that suits `X`, which is not known before `fit`."""

    def __init__(self, **params: object) -> None:
        self.params = params

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """Return the parameters that were set."""
        return dict(self.params)

    def set_params(self, **params: object) -> Self:
        """Set parameters, and refuse those that no transformer has."""
        DSGASNodeTransformer().set_params(**{k: v for k, v in params.items() if "__" not in k})
        self.params = self.params | params
        return self

    def __repr__(self) -> str:
        return f"TransformerSettings({', '.join(f'{k}={v!r}' for k, v in self.params.items())})"


@dataclass(repr=False, eq=False)
class BaseSupervised[T: Targets](GraphEstimator):
    """Pretrain, then search and train on the labels. A subclass reads `y`, and predicts."""

    transformer: "BaseTransformer | FrozenEstimator | TransformerSettings | None" = None
    _: KW_ONLY
    pretrain: bool = True
    search: "str | Searcher | Architecture | BaseSampler" = "dsgas"
    validation_fraction: float = 0.2
    max_epochs: int | str = "auto"
    timeout: float | None = None
    patience: int | None = None
    batch_size: int | str = "auto"
    learning_rate: float | str = "auto"
    random_state: RandomState = None

    _parameter_constraints: ClassVar[Constraints] = {
        "transformer": [BaseTransformer, FrozenEstimator, TransformerSettings, None],
        "pretrain": ["boolean"],
        "validation_fraction": [Interval(Real, 0, 1, closed="neither")],
        "timeout": [Interval(Real, 0, None, closed="neither"), None],
        "patience": [Interval(Integral, 1, None, closed="left"), None],
        "batch_size": [Interval(Integral, 2, None, closed="left"), StrOptions({"auto"})],
        **{
            name: BaseTransformer._parameter_constraints[name]
            for name in ("search", "max_epochs", "learning_rate", "random_state")
        },
    }

    @torch.inference_mode(False)
    @torch.enable_grad()
    def fit(
        self,
        X: GraphsLike | NodesLike,
        y: ArrayLike,
        validation: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Pretrain on all samples, then search and train on the labelled ones.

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
        searcher, deadline = as_searcher(self.search), time.monotonic() + (self.timeout or math.inf)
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
        embedder, device = transformer.model_, inference_device(transformer.device)
        last = fit_last_layer(
            embedder.transform(labelled, device, transformer.n_jobs), targets, n_train
        )
        model, report = SupervisedModel(embedder, last.coef, last.intercept, last.kernel), Report()
        if n_train < len(labelled) and self.max_epochs and time.monotonic() < deadline:
            problem = self._problem(transformer, labelled, targets, n_train, seed, deadline)
            model, report = add_networks(model, last.held_out, problem, searcher)
        model = model.mapped(*targets.units())
        some = labelled[:: len(labelled) // BASELINE_SAMPLES + 1]
        # For nodes, this leaves the whole graph's outputs ready for predict.
        outputs = model.outputs(some if given.level.name == "graphs" else some[:1], device)
        baseline = outputs.mean(0) if given.level.name == "graphs" else None

        # Nothing is assigned until all is done, so a failed fit leaves the estimator as it was.
        _, self.coef_, self.intercept_, self.kernel_, self.networks_ = model
        self.transformer_, self.head_, self.baseline_ = transformer, last.kind, baseline
        self.predictor_, self.validation_losses_ = report.predictor, report.validation_losses
        self.architecture_, self.trials_ = report.architecture, report.trials
        self.history_ = report.history
        self._keep(targets, y)
        return self

    def explain(self, X: GraphsLike) -> list[np.ndarray]:
        """Return each node's contribution to its graph's prediction.

        A graph's contributions add up to its output less ``baseline_``, the mean output in `fit`.
        The outputs are a regressor's predictions, and a classifier's ``decision_function``.

        Parameters
        ----------
        X : Graphs or list of n_samples graphs

        Returns
        -------
        list of n_samples ndarrays of shape (n_nodes,), or (n_nodes, n_outputs) for several outputs
            In the order of each graph's nodes; for a molecule, of its heavy atoms.
        """
        check_is_fitted(self)
        if self.baseline_ is None:
            raise ValueError(
                "explain shares out a graph's prediction, but this model predicts nodes."
            )
        shares = explain(self._model, X, self.baseline_, inference_device(self.transformer_.device))
        return [own[:, 0] for own in shares] if len(self.coef_) == 1 else shares

    def describe(self) -> str:
        """Say what predicts, how the candidates did on validation, and the network's architecture.

        Returns
        -------
        str
        """
        check_is_fitted(self)
        head = "linear and kernel heads" if self.head_ == "average" else f"a {self.head_} head"
        frozen, trained = f"the frozen embeddings under {head}", "the trained network"
        words = {"embeddings": frozen, "network": trained}
        words["average"] = f"the average of {trained} and {frozen}"
        lines = [f"Predicts with {words[self.predictor_]}."]
        if self.architecture_:
            losses = (f"{name} {loss:.3f}" for name, loss in self.validation_losses_.items())
            lines += [f"Validation losses: {', '.join(losses)}.", "The network:"]
            chosen = {slot: row[0] for slot, row in self.architecture_.choices.items()}
            lines += (f"  {k:<16}{v}" for k, v in {**chosen, **self.architecture_.settings}.items())
        return "\n".join(lines)

    def set_params(self, **params: object) -> Self:
        """Set parameters; ``transformer__k`` and its kin work without a `transformer` too."""
        nested = any(name.startswith("transformer__") for name in params)
        if nested and params.get("transformer", self.transformer) is None:
            params["transformer"] = TransformerSettings()
        search = params.get("search", self.search)
        if any(name.startswith("search__") for name in params) and isinstance(search, str):
            params["search"] = clone(SEARCHES.get(search, search), safe=False)
        return super().set_params(**params)

    @abstractmethod
    def _read(self, y: np.ndarray, sample_weight: np.ndarray) -> T:
        """Check `y`, and return its known part."""

    def _keep(self, targets: T, y: np.ndarray) -> None:
        """Set the fitted attributes that describe the labels, if there are any."""

    def _outputs(self, X: GraphsLike | NodesLike) -> np.ndarray:
        """Return logits or targets, of shape (n_samples, n_outputs)."""
        check_is_fitted(self)
        transformer = self.transformer_
        return self._model.outputs(X, inference_device(transformer.device), transformer.n_jobs)

    @property
    def _model(self) -> SupervisedModel:
        last = self.coef_, self.intercept_, self.kernel_
        return SupervisedModel(self.transformer_.model_, *last, self.networks_)

    def _problem(
        self,
        transformer: BaseTransformer,
        labelled: Samples,
        targets: Targets,
        n_train: int,
        seed: int,
        deadline: float,
    ) -> LabelledProblem:
        level, encoder = transformer.level, transformer.model_.encoder
        layout, rate, batch = encoder.layout, self.learning_rate, self.batch_size
        return LabelledProblem(
            store=level.labelled_store(encoder, labelled, inference_device(transformer.device)),
            targets=targets,
            n_train=n_train,
            space=SupervisedSpace(
                inputs=layout.names,
                has_edge_features=layout.edge_width > 0,
                pools=level.name == "graphs",
            ),
            budget=Budget(level.labelled_batch if batch == "auto" else int(batch), self.max_epochs),
            learning_rate=level.labelled_rate if rate == "auto" else float(rate),
            seed=seed,
            patience=self.patience,
            deadline=deadline,
            n_jobs=transformer.n_jobs,
            verbose=transformer.verbose,
        )

    def _transformer_for(self, X: GraphsLike | NodesLike) -> BaseTransformer:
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
