"""The parameters and the fit that the graph and node transformers share."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import torch
from sklearn.base import TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted, check_memory

from sklearn_dsgas.devices import resolve_device
from sklearn_dsgas.fingerprint import fingerprint
from sklearn_dsgas.graphs import Nodes, Packed
from sklearn_dsgas.models.model import Model
from sklearn_dsgas.models.module import Embedder
from sklearn_dsgas.models.recipe import Recipe, Trial, typical_samples
from sklearn_dsgas.nn import ReadoutStyle
from sklearn_dsgas.objectives import Pretext
from sklearn_dsgas.objectives.labels import as_labels
from sklearn_dsgas.objectives.scoring import SCORE_SAMPLES, SCORE_SIZE
from sklearn_dsgas.parameters import Interval, Parameters, StrOptions, draw_seed, resolve
from sklearn_dsgas.search import DSGAS, IS_SAMPLER, SEARCHES, Trials
from sklearn_dsgas.spaces import SPACES, Architecture, SearchSpace
from sklearn_dsgas.training import Checkpoint, unnamed
from sklearn_dsgas.version import __version__

_AUTO = StrOptions({"auto"})
_POSITIVE = Interval(Integral, 1, None, closed="left")
_NOT_IN_RESULT = ("memory", "n_jobs", "verbose")


class GraphEstimator(Parameters):
    """An estimator that takes a collection of graphs or nodes, and trains in epochs."""

    @property
    def n_iter_(self) -> int:
        """The number of epochs that ran."""
        return len(self.history_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.one_d_array = False, True
        return tags


@dataclass(kw_only=True, repr=False, eq=False)
class BaseTransformer(TransformerMixin, GraphEstimator, ABC):
    """Search, then embed. Subclasses say what a sample is, and give the defaults."""

    k: int = 4
    hidden_size: int | str = "auto"
    n_layers: int | str = "auto"
    space: str | SearchSpace = "dsgas"
    search: Any = "dsgas"
    pretext: str | Pretext = "patterns"
    readout: str = "wide"
    features: str = "enriched"
    max_epochs: int | str = "auto"
    batch_size: int = 64
    learning_rate: float | str = "auto"
    callbacks: Sequence[Any] | None = None
    device: str | torch.device = "auto"
    cuda_graphs: bool = False
    memory: Any = None
    n_jobs: int | None = None
    random_state: Any = None
    verbose: int = 0

    _level: ClassVar[str]
    _model: ClassVar[type[Model]]
    _defaults: ClassVar[dict[str, Any]]
    _pretexts: ClassVar[Mapping[str, Pretext]]
    _readouts: ClassVar[Mapping[str, ReadoutStyle]]
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "k": [_POSITIVE],
        "hidden_size": [_POSITIVE, _AUTO],
        "n_layers": [_POSITIVE, _AUTO],
        "space": [StrOptions(set(SPACES)), SearchSpace],
        "search": [StrOptions(set(SEARCHES)), DSGAS, Trials, Architecture, IS_SAMPLER],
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

    def fit(self, X: Any, y: Any = None) -> Self:
        """Search for the architectures and train their weights.

        Parameters
        ----------
        X : collection of n_samples samples
        y : array-like of shape (n_samples,), optional
            The search never sees it. Only a ``scoring`` of your own in `Trials` is given it.

        Returns
        -------
        self
        """
        self.check()
        samples, key = self._samples(X), None
        scoring = getattr(self.search, "scoring", None)
        y = as_labels(y, samples) if y is not None and _takes_labels(scoring) else None
        if y is None and isinstance(samples, Nodes):
            samples = samples.all()
        if self.memory is not None or self._checkpoint():
            key = self._key(samples, y)
        # Nothing is assigned until all is done, so a failed fit leaves the estimator as it was.
        cached = check_memory(self.memory).cache(_fit, ignore=["estimator", "samples", "y"])
        self.__dict__.update(cached(key, self, samples, y))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Embed samples, seen in `fit` or not.

        Parameters
        ----------
        X : collection of n_samples samples

        Returns
        -------
        ndarray of shape (n_samples, k * width)
            One block of columns for each factor, in float32.
        """
        if _get_output_config("transform", self)["dense"] != "pandas" or hasattr(X, "iloc"):
            return self._apply(X, "rows")
        import pandas as pd

        samples = self._samples(X)
        return pd.DataFrame(self._apply(samples, "rows"), pd.Index(samples.ids), copy=False)

    def score(self, X: Any, y: Any = None) -> float:
        """Return how well the embeddings predict facts about the samples, as an R².

        It needs no labels, and is comparable across `k` and the other sizes. The facts are a
        graph's subtree counts, or a node's own and its neighbours' features.

        Parameters
        ----------
        X : collection of n_samples samples
            Of more than 1,000, an evenly spread part is used.
        y : ignored

        Returns
        -------
        float
            At most 1; higher is better.
        """
        (model, device), samples = self._model_on_device(), self._samples(X)
        store = self._store(samples[:: -(-len(samples) // SCORE_SAMPLES)], device)
        return model.score(store.batch(typical_samples(store, 0, SCORE_SIZE)))

    def factor_proba(self, X: Any) -> np.ndarray:
        """Return how much each sample belongs to each factor: p(k | G) in Eq. 6-7.

        Parameters
        ----------
        X : collection of n_samples samples

        Returns
        -------
        ndarray of shape (n_samples, k)
        """
        return self._apply(X, "proba")

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns ``factor0_0``, ``factor0_1`` and so on.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        ndarray of str of shape (k * width,)
        """
        check_is_fitted(self)
        k, width = self.model_.network.k, self.model_.width
        return np.array([f"factor{i}_{j}" for i in range(k) for j in range(width)], dtype=object)

    def to_module(self) -> Embedder:
        """Return a copy of the fitted network as a ``torch.nn.Module`` that takes PyG batches.

        Returns
        -------
        Embedder
        """
        check_is_fitted(self)
        return Embedder(self.encoder_, deepcopy(self.model_))

    def set_params(self, **params: Any) -> Self:
        """Set parameters; ``search__temperature`` and its kin work on names as on objects."""
        for name, named in (("search", SEARCHES), ("space", SPACES), ("pretext", self._pretexts)):
            value = params.get(name, getattr(self, name))
            nested = any(key.startswith(f"{name}__") for key in params)
            if nested and isinstance(value, str) and value in named:
                params[name] = clone(named[value])
        return super().set_params(**params)

    @property
    def mixture_(self) -> dict[str, np.ndarray]:
        """For each slot, the factors' weights on its options, of shape (k, n_options)."""
        return {slot: m.numpy(force=True) for slot, m in self.model_.network.mixture().items()}

    @property
    def options_(self) -> dict[str, tuple[str, ...]]:
        """For each slot, the names of its options."""
        return dict(self.model_.network.slots)

    @property
    def architecture_(self) -> Architecture:
        """Each factor's heaviest option in each slot."""
        model = self.model_
        return model.design or Architecture(model.network.heaviest(), model.settings)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    @abstractmethod
    def _samples(self, X: Any) -> Any:
        """Return `X` as `Graphs` or `Nodes`."""

    @abstractmethod
    def _store(self, samples: Any, device: torch.device) -> Any:
        """Return a store of the given samples, with their features as `fit` learnt them."""

    @abstractmethod
    def _read(self, X: Any) -> Packed:
        """Return the graphs that `fit` learns from."""

    @abstractmethod
    def _prepare(
        self, graphs: Packed, rng: np.random.Generator, device: torch.device
    ) -> tuple[Any, Any, Any]:
        """Return the fitted encoder, the samples to train on, and those samples whole."""

    @abstractmethod
    def _apply(self, X: Any, output: str, onto: np.ndarray | None = None) -> np.ndarray:
        """Return what the model's method ``rows`` or ``proba`` gives for each sample.

        With `onto`, each part is multiplied by that matrix, so that wide rows are never all held.
        """

    def _checkpoint(self) -> Checkpoint | None:
        callbacks = map(unnamed, self.callbacks or ())
        return next((c for c in callbacks if isinstance(c, Checkpoint)), None)

    def _key(self, samples: Any, y: np.ndarray | None) -> str:
        """Return a hash of all that decides the result of a fit."""
        parameters = self.get_params(deep=False) | dict.fromkeys(_NOT_IN_RESULT)
        parameters["device"] = resolve_device(self.device).type
        # Callbacks read and change outside values, such as counters, while a fit runs.
        parameters["callbacks"] = fingerprint(self.callbacks, outside_values=False)
        scored = (samples.ids, y) if getattr(self.search, "scoring", None) else None
        return fingerprint(
            (type(self).__name__, __version__, self._read(samples).digest(), scored, parameters)
        )

    def _model_on_device(self) -> tuple[Model, torch.device]:
        check_is_fitted(self)
        if not torch.cuda.is_available() and str(self.device).startswith("cuda"):
            return self.model_, torch.device("cpu")  # Fitted on another machine.
        device = resolve_device(self.device)
        return self.model_ if device.type == "cpu" else deepcopy(self.model_).to(device), device

    def _recipe(self) -> Recipe:
        named = isinstance(self.search, Architecture) and isinstance(self.space, str)
        settings = {name: getattr(self, name) for name in self._defaults}
        space = resolve(self.search.space if named else self.space, SPACES)
        space.check_used(self._readouts[self.readout].kinds)
        pretext = resolve(self.pretext, self._pretexts)
        if pretext.LEVEL not in (None, self._level):
            raise ValueError(
                f"{type(pretext).__name__} is a task for {pretext.LEVEL}, and "
                f"{type(self).__name__} embeds {self._level}. Its tasks are {list(self._pretexts)}."
            )
        return Recipe(
            model=self._model,
            readout=self._readouts[self.readout],
            space=space,
            pretext=pretext,
            k=self.k,
            batch_size=self.batch_size,
            pinned={name: np.array(v).item() for name, v in settings.items() if v != "auto"},
            defaults=self._defaults,
        )

    def _learn(self, samples: Any, y: np.ndarray | None, key: str | None) -> dict[str, Any]:
        """Return the fitted attributes."""
        recipe, device = self._recipe(), resolve_device(self.device)
        design = self.search if isinstance(self.search, Architecture) else None
        search = (
            Trials(sampler=self.search) if IS_SAMPLER.is_satisfied_by(self.search) else self.search
        )
        searcher: Any = resolve("none" if design else search, SEARCHES)
        if not design and not isinstance(searcher, Trials):
            recipe.check_mixable()
        folder = getattr(self._checkpoint(), "folder", None)
        unseeded_resume = folder is not None and self.random_state is None
        seed = int(str(key)[:7], 16) if unseeded_resume else draw_seed(self.random_state)

        encoder, store, whole = self._prepare(
            self._read(samples), np.random.default_rng(seed), device
        )
        trials: dict[str, list[Any]] = {}
        if isinstance(searcher, Trials):
            scorer = searcher.scoring and partial(
                _score, searcher.scoring, self, encoder, samples, y
            )
            trial, record = Trial(recipe, store, seed, scorer), (folder, key)
            design, trials = searcher.run(
                recipe.candidates, trial, seed, self.n_jobs, self.verbose, record
            )
            searcher = resolve("none", SEARCHES)
        callbacks = deepcopy(self.callbacks)  # They gather state, and parameters must not change.
        model, history, _ = recipe.train(
            store,
            searcher,
            design,
            seed,
            typical_samples(store, seed),
            callbacks=callbacks,
            run_key=key,
            static=self.cuda_graphs,
            verbose=self.verbose,
        )
        model.finish(whole, np.arange(len(whole)))
        return {"encoder_": encoder, "model_": model.cpu(), "history_": history, "trials_": trials}


def _fit(
    key: str | None, estimator: BaseTransformer, samples: Any, y: np.ndarray | None
) -> dict[str, Any]:
    """Fit, as a function whose result joblib can store under `key`."""
    with torch.inference_mode(False), torch.enable_grad():
        return estimator._learn(samples, y, key)


def _score(
    scoring: Any,
    estimator: BaseTransformer,
    encoder: Any,
    samples: Any,
    y: np.ndarray | None,
    model: Model,
) -> float:
    """Call a user's scorer on a trial's model."""
    fitted = copy(estimator)
    fitted.__dict__.update(encoder_=encoder, model_=model, history_=[], trials_={}, n_jobs=None)
    return scoring(fitted, samples) if y is None else scoring(fitted, samples, y)


def _takes_labels(scoring: Callable[..., float] | None) -> bool:
    try:
        return scoring is not None and bool(inspect.signature(scoring).bind(None, None, None))
    except (TypeError, ValueError):
        return False
