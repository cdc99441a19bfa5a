"""The parameters and the fit that the graph and node transformers share."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np
import torch
from joblib import Memory
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted, check_memory

from sklearn_dsgas.devices import CPU, inference_device, resolve_device
from sklearn_dsgas.features.description import FactorDescriptions, describe
from sklearn_dsgas.fingerprint import fingerprint
from sklearn_dsgas.graphs import GraphsLike, NodesLike
from sklearn_dsgas.levels import Level, Samples
from sklearn_dsgas.models import Embedder, FittedModel
from sklearn_dsgas.objectives import Pretext, pretexts_for
from sklearn_dsgas.objectives.labels import as_labels
from sklearn_dsgas.parameters import (
    Constraints,
    Interval,
    Parameters,
    RandomState,
    StrOptions,
    draw_seed,
    resolve,
)
from sklearn_dsgas.search import (
    IS_SAMPLER,
    SEARCHES,
    Problem,
    Result,
    Searcher,
    TrialTable,
    as_searcher,
)
from sklearn_dsgas.spaces import SPACES, Architecture, SearchSpace
from sklearn_dsgas.training import Callback, History, LoopOptions
from sklearn_dsgas.version import __version__

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

_AUTO = StrOptions({"auto"})
_POSITIVE = Interval(Integral, 1, None, closed="left")
_NOT_IN_RESULT = ("memory", "n_jobs", "verbose")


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
    cuda_graphs: bool = False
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
        "cuda_graphs": ["boolean"],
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
        samples, scoring = self.level.samples(X), as_searcher(self.search).user_scorer()
        labels = as_labels(y, samples) if y is not None and _takes_labels(scoring) else None
        samples = self.level.context(samples) if labels is None else samples
        is_stored = self.memory is not None or self._loop_options().checkpoint_folder is not None
        key = self._key(samples, labels) if is_stored else None
        # Nothing is assigned until all is done, so a failed fit leaves the estimator as it was.
        cached = check_memory(self.memory).cache(_fit, ignore=["search"])
        self.model_, self.history_, self.trials_ = cached(
            key, partial(self._search, samples, labels)
        )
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

    def _loop_options(self, key: str | None = None) -> LoopOptions:
        return LoopOptions(self.callbacks or (), key, self.cuda_graphs, self.verbose)

    def _key(self, samples: Samples, y: np.ndarray | None) -> str:
        """Return a hash of all that decides the result of a fit."""
        parameters = self.get_params(deep=False) | dict.fromkeys(_NOT_IN_RESULT)
        parameters["device"] = resolve_device(self.device).type
        # Callbacks read and change outside values, such as counters, while a fit runs.
        parameters["callbacks"] = fingerprint(self.callbacks, outside_values=False)
        scored = (samples.ids, y) if as_searcher(self.search).user_scorer() else None
        digest = self.level.packed(samples).digest()
        return fingerprint((self.level.name, __version__, digest, scored, parameters))

    def _search(self, samples: Samples, y: np.ndarray | None, key: str | None) -> "_Fitted":
        """Pose the problem, and let the searcher solve it."""
        searcher, level, loop = as_searcher(self.search), self.level, self._loop_options(key)
        space = resolve(
            searcher.space_name(self.space) if isinstance(self.space, str) else self.space, SPACES
        )
        readout = level.readouts[space.readout_name(self.readout)]
        space.check_used(readout.kinds)
        pretext = resolve(self.pretext, pretexts_for(level.name))
        if pretext.LEVEL not in (None, level.name):
            raise ValueError(
                f"{type(pretext).__name__} is a task for {pretext.LEVEL}, not for {level.name}. "
                f"Their tasks are {list(pretexts_for(level.name))}."
            )
        unseeded_resume = loop.checkpoint_folder is not None and self.random_state is None
        seed = int(str(key)[:7], 16) if unseeded_resume else draw_seed(self.random_state)
        data = level.prepare(
            samples,
            enriched=self.features == "enriched",
            position=self._position(),
            n_factors=self.k if readout.has_own_inputs else 0,
            max_epochs=self.max_epochs,
            batch_size=self.batch_size,
            rng=np.random.default_rng(seed),
            device=resolve_device(self.device),
        )
        settings = {name: getattr(self, name) for name in level.defaults}
        scoring = searcher.user_scorer()
        problem = Problem(
            level=level,
            data=data,
            space=space,
            readout=readout,
            pretext=pretext,
            k=self.k,
            batch_size=self.batch_size,
            seed=seed,
            pinned={name: np.array(v).item() for name, v in settings.items() if v != "auto"},
            factor_size=None if self.factor_size == "auto" else int(self.factor_size),
            loop=loop,
            n_jobs=self.n_jobs,
            scorer=partial(self._judge, scoring, samples, y) if scoring else None,
        )
        return self._fitted(searcher.run(problem))

    def _fitted(self, result: Result) -> "_Fitted":
        model = FittedModel(
            self.level,
            result.encoder,
            result.model.cpu(),
            result.fixed,
            result.settings,
            result.clarity,
        )
        return _Fitted(model, result.history, result.trials)

    def _judge(
        self,
        scoring: Callable[..., float],
        samples: Samples,
        y: np.ndarray | None,
        result: Result,
    ) -> float:
        """Call a user's scorer on a trial's model."""
        trial = copy(self).set_params(n_jobs=None)
        trial.model_, trial.history_, trial.trials_ = self._fitted(result)
        return scoring(trial, samples) if y is None else scoring(trial, samples, y)


class _Fitted(NamedTuple):
    model: FittedModel
    history: History
    trials: TrialTable


def _fit(key: str | None, search: Callable[[str | None], _Fitted]) -> _Fitted:
    """Fit, as a function whose result joblib can store under `key`."""
    with torch.inference_mode(False), torch.enable_grad():
        return search(key)


def _takes_labels(scoring: Callable[..., float] | None) -> bool:
    try:
        return scoring is not None and bool(inspect.signature(scoring).bind(None, None, None))
    except TypeError, ValueError:
        return False
