"""The parameters and the methods that the graph and node transformers share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import torch
from joblib import Memory
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted

from sklearn_dsgas.devices import CPU, inference_device
from sklearn_dsgas.estimators.fitting import Fitting
from sklearn_dsgas.features.description import FactorDescriptions, describe
from sklearn_dsgas.graphs import GraphsLike, NodesLike
from sklearn_dsgas.levels import Level
from sklearn_dsgas.models import Embedder
from sklearn_dsgas.objectives import Pretext, pretexts_for
from sklearn_dsgas.parameters import Constraints, Interval, Parameters, RandomState, StrOptions
from sklearn_dsgas.search import IS_SAMPLER, SEARCHES, Searcher
from sklearn_dsgas.spaces import SPACES, Architecture, SearchSpace
from sklearn_dsgas.training import Callback, History

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

_AUTO = StrOptions({"auto"})
_POSITIVE = Interval(Integral, 1, None, closed="left")


class GraphEstimator(Parameters):
    """An estimator that takes a collection of graphs or nodes, and trains in epochs."""

    history_: History

    @property
    def n_iter_(self) -> int:
        """The number of epochs that ran."""
        return len(self.history_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.one_d_array = False, True
        return tags


@dataclass(kw_only=True, repr=False, eq=False)
class BaseTransformer(TransformerMixin, GraphEstimator):
    """Search, then embed. A subclass names its `level`, and gives the defaults."""

    k: int = 4
    factor_size: int | str = "auto"
    hidden_size: int | str = "auto"
    n_layers: int | str = "auto"
    space: str | SearchSpace = "dsgas"
    search: "str | Searcher | Architecture | BaseSampler" = "dsgas"
    pretext: str | Pretext = "patterns"
    readout: str = "wide"
    features: str = "enriched"
    max_epochs: int | str = "auto"
    batch_size: int = 64
    learning_rate: float | str = "auto"
    callbacks: Sequence[Callback] | None = None
    device: str | torch.device = "auto"
    cuda_graphs: bool | str = "auto"
    memory: str | Memory | None = None
    n_jobs: int | None = None
    random_state: RandomState = None
    verbose: int = 0

    level: ClassVar[Level]
    _parameter_constraints: ClassVar[Constraints] = {
        "k": [_POSITIVE],
        "factor_size": [_POSITIVE, _AUTO],
        "hidden_size": [_POSITIVE, _AUTO],
        "n_layers": [_POSITIVE, _AUTO],
        "space": [StrOptions(set(SPACES)), SearchSpace],
        "search": [StrOptions(set(SEARCHES)), Searcher, Architecture, IS_SAMPLER],
        "features": [StrOptions({"enriched", "raw"})],
        "max_epochs": [Interval(Integral, 0, None, closed="left"), _AUTO],
        "batch_size": [Interval(Integral, 2, None, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither"), _AUTO],
        "callbacks": [list, tuple, None],
        "device": [str, torch.device],
        "cuda_graphs": ["boolean", _AUTO],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }

    def fit(self, X: GraphsLike | NodesLike, y: ArrayLike | None = None) -> Self:
        """Search for the architectures and train their weights.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs
            For graphs: PyG ``Data`` objects, networkx graphs or adjacency matrices, in any
            container. For nodes: a `Nodes`, or one such graph.
        y : array-like of shape (n_samples,), optional
            The search never sees it. Only a ``scoring`` of your own in `Trials` is given it.

        Returns
        -------
        self
        """
        self.check()
        # Nothing is assigned until all is done, so a failed fit leaves the estimator as it was.
        self.model_, self.history_, self.trials_ = Fitting.of(self, X, y, self._position()).run()
        return self

    def transform(self, X: GraphsLike | NodesLike) -> np.ndarray:
        """Embed samples, seen in `fit` or not.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs
            As in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, k * width)
            One block of columns for each factor, in float32.
        """
        check_is_fitted(self)
        device = inference_device(self.device)
        if _get_output_config("transform", self)["dense"] != "pandas" or hasattr(X, "iloc"):
            return self.model_.transform(X, device, self.n_jobs)
        import pandas as pd

        samples = self.level.samples(X)
        return pd.DataFrame(
            self.model_.transform(samples, device, self.n_jobs), pd.Index(samples.ids), copy=False
        )

    def score(self, X: GraphsLike | NodesLike, y: ArrayLike | None = None) -> float:
        """Return how well the embeddings predict what can be computed of the samples, as an R².

        It needs no labels, and is comparable across `k` and the other sizes. A graph's targets are
        the counts of a propagation kernel, which the rows don't contain. A node's are its own and
        its neighbours' features.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs
            As in `fit`. Of more than 1,000, an evenly spread part is used.
        y : ignored

        Returns
        -------
        float
            At most 1; higher is better.
        """
        check_is_fitted(self)
        return self.model_.score(X, inference_device(self.device))

    def factor_proba(self, X: GraphsLike | NodesLike) -> np.ndarray:
        """Return how much each sample belongs to each factor: p(k | G) in Eq. 6-7.

        It is highest for the factors along which the sample lies farthest from the mean.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs
            As in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, k)
        """
        check_is_fitted(self)
        return self.model_.proba(X, inference_device(self.device), self.n_jobs)

    def factor_scores(self, X: GraphsLike | NodesLike) -> np.ndarray:
        """Return each sample's place along each factor.

        Parameters
        ----------
        X : Graphs, Nodes or list of n_samples graphs
            As in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, k)
            Uncorrelated, with mean 0 and variance 1 over the samples of `fit`.

        See Also
        --------
        describe_factors : Says what a high score means.
        """
        check_is_fitted(self)
        return self.model_.factor_scores(X)

    def describe_factors(self, n_measures: int = 3) -> FactorDescriptions:
        """Say what each factor follows, such as size, triangles or a category.

        Parameters
        ----------
        n_measures : int, default=3
            The most measures to list for a factor.

        Returns
        -------
        tuple of k FactorDescription
            Print it for a line a factor. Each item has the factor's ``share`` of the variance, and
            in ``follows`` the measures' names with their correlations.
        """
        check_is_fitted(self)
        return describe(self.model_.factors, n_measures)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Name the columns ``factor0_0``, ``factor0_1`` and so on.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of str of shape (k * width,)
        """
        check_is_fitted(self)
        k, width = self.model_.module.network.k, self.model_.module.output.width
        return np.array([f"factor{i}_{j}" for i in range(k) for j in range(width)], dtype=object)

    def to_module(self) -> Embedder:
        """Return a copy of the fitted network as a ``torch.nn.Module`` that takes PyG batches.

        Returns
        -------
        Embedder
        """
        check_is_fitted(self)
        return Embedder(self.model_.copy(CPU))

    def set_params(self, **params: object) -> Self:
        """Set parameters; ``search__temperature`` and its kin work on names as on objects."""
        tables: dict[str, Mapping[str, Parameters]] = {
            "search": SEARCHES,
            "space": SPACES,
            "pretext": pretexts_for(self.level.name),
        }
        for name, named in tables.items():
            value = params.get(name, getattr(self, name))
            nested = any(key.startswith(f"{name}__") for key in params)
            if nested and isinstance(value, str) and value in named:
                params[name] = clone(named[value])
        return super().set_params(**params)

    @property
    def mixture_(self) -> dict[str, np.ndarray]:
        """For each slot, the factors' weights on its options, of shape (k, n_options)."""
        return {
            slot: m.numpy(force=True) for slot, m in self.model_.module.network.mixture().items()
        }

    @property
    def options_(self) -> dict[str, tuple[str, ...]]:
        """For each slot, the names of its options."""
        return dict(self.model_.module.network.slots)

    @property
    def architecture_(self) -> Architecture:
        """Each factor's choice in each slot; of a mixture, the heaviest option."""
        return self.model_.architecture

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _position(self) -> bool | None:
        return False
