"""The parameters and the fit that the graph and node transformers share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import joblib
import numpy as np
import torch
from sklearn.base import TransformerMixin, clone
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, check_memory
from torch import nn

from sklearn_dsgas.estimators.model import Model
from sklearn_dsgas.graphs import Packed, cut
from sklearn_dsgas.nn import Readout, Seeded, SuperNetwork
from sklearn_dsgas.parameters import Interval, Settings, StrOptions, resolve
from sklearn_dsgas.pretext import Pretext
from sklearn_dsgas.search import DSGAS, SEARCHES
from sklearn_dsgas.spaces import REACHES, SPACES, Architecture, SearchSpace
from sklearn_dsgas.training import Checkpoint, Schedule, train
from sklearn_dsgas.version import __version__

CALIBRATION_SIZE = 200_000
"""Nodes plus edges from which scales and normalisation statistics are measured."""

_POSITIVE = Interval(Integral, 1, None, closed="left")
_NOT_IN_RESULT = ("memory", "n_jobs", "verbose")


@dataclass(kw_only=True, repr=False, eq=False)
class BaseTransformer(TransformerMixin, Settings, ABC):
    """Search, then embed. Subclasses say what a sample is, and give the defaults."""

    k: int = 4
    hidden_size: int = 32
    n_layers: int = 3
    space: str | SearchSpace = "dsgas"
    search: str | DSGAS | Architecture = "dsgas"
    pretext: str | Pretext = "subtrees"
    readout: str = "wide"
    features: str = "enriched"
    max_epochs: int | str = "auto"
    batch_size: int = 64
    learning_rate: float = 2e-3
    callbacks: Sequence[Any] | None = None
    device: str | torch.device = "auto"
    cuda_graphs: bool = False
    memory: Any = None
    n_jobs: int | None = None
    random_state: Any = None
    verbose: int = 0

    _model: ClassVar[type[Model]]
    _pretexts: ClassVar[Mapping[str, Pretext]]
    _readouts: ClassVar[Mapping[str, type[Readout]]]
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "k": [_POSITIVE],
        "hidden_size": [_POSITIVE],
        "n_layers": [_POSITIVE],
        "space": [StrOptions(set(SPACES)), SearchSpace],
        "search": [StrOptions(set(SEARCHES)), DSGAS, Architecture],
        "features": [StrOptions({"enriched", "raw"})],
        "max_epochs": [Interval(Integral, 0, None, closed="left"), StrOptions({"auto"})],
        "batch_size": [Interval(Integral, 2, None, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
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
        y : ignored
            The search never sees labels.

        Returns
        -------
        self
        """
        self.check()
        graphs, key = self._read(X), None
        if self.memory is not None or self._resumable():
            key = self._key(graphs)
        # Nothing is assigned until all is done, so a failed fit leaves the estimator as it was.
        cached = check_memory(self.memory).cache(_fit, ignore=["estimator", "graphs"])
        vars(self).update(cached(key, self, graphs))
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
        return self._apply(X, "rows")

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
        return _mixture(self.model_.network)

    @property
    def options_(self) -> dict[str, tuple[str, ...]]:
        """For each slot, the names of its options."""
        return dict(self.model_.network.slots)

    @property
    def architecture_(self) -> Architecture:
        """Each factor's heaviest option in each slot."""
        return Architecture.from_mixture(self.options_, self.mixture_)

    @property
    def n_iter_(self) -> int:
        """The number of epochs that ran."""
        return len(self.history_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.one_d_array = False, True
        tags.transformer_tags.preserves_dtype = []
        return tags

    @abstractmethod
    def _read(self, X: Any) -> Packed:
        """Return the graphs that `fit` learns from."""

    @abstractmethod
    def _prepare(
        self, graphs: Packed, rng: np.random.Generator, device: torch.device
    ) -> tuple[Any, Any]:
        """Return the fitted encoder, and the store of samples to train on."""

    @abstractmethod
    def _apply(self, X: Any, output: str) -> np.ndarray:
        """Return what the model's method ``rows`` or ``proba`` gives for each sample."""

    def _resumable(self) -> bool:
        # skorch takes callbacks alone, and as pairs with a name.
        callbacks = (c[-1] if isinstance(c, tuple | list) else c for c in self.callbacks or ())
        return any(isinstance(callback, Checkpoint) for callback in callbacks)

    def _key(self, graphs: Packed) -> str:
        """Return a hash of all that decides the result of a fit."""
        parameters = self.get_params(deep=False) | dict.fromkeys(_NOT_IN_RESULT)
        parameters["device"] = _training_device(self.device).type
        return joblib.hash((type(self).__name__, __version__, graphs.digest(), parameters))

    def _model_on_device(self) -> tuple[Model, torch.device]:
        check_is_fitted(self)
        if not torch.cuda.is_available() and str(self.device).startswith("cuda"):
            return self.model_, torch.device("cpu")  # Fitted on another machine.
        device = _training_device(self.device)
        return self.model_ if device.type == "cpu" else deepcopy(self.model_).to(device), device

    def _build(self, layout: dict[str, Any]) -> Model:
        """Return an untrained model; call it within `Seeded`."""
        space, readout = resolve(self.space, SPACES), self._readouts[self.readout]
        reach = ("reach",) if REACHES[0] in layout["widths"] else ()
        slots = space.slots(self.n_layers, reach + readout.kinds)
        if isinstance(self.search, Architecture):
            slots = self.search.narrow(slots, self.k)
        network = SuperNetwork(slots, self.k, self.hidden_size, layout, readout, space.layers)
        if isinstance(self.search, Architecture):
            network.choose(self.search)
        return self._model(network)

    def _learn(self, graphs: Packed, key: str | None) -> dict[str, Any]:
        """Return the fitted attributes."""
        fixed = isinstance(self.search, Architecture)
        searcher = resolve("none" if fixed else self.search, SEARCHES)
        pretext, device = resolve(self.pretext, self._pretexts), _training_device(self.device)
        unseeded_resume = key and self.random_state is None and self._resumable()
        seed = int(str(key)[:7], 16) if unseeded_resume else _draw_seed(self.random_state)
        rng, generator = np.random.default_rng(seed), torch.Generator(device)

        encoder, store = self._prepare(graphs, rng, device)
        with Seeded(torch.Generator().manual_seed(seed)):
            model = self._build(store.layout)
            head = pretext.make_head(model.network)
        trained = nn.ModuleDict({"model": model, "head": head}).to(device, torch.float32)
        network, order = model.network, rng.permutation(len(store))
        typical = order[: max(cut(store.sizes[order], CALIBRATION_SIZE)[0].stop, 16)]

        network.calibrate(store.batch(typical))
        history = train(
            trained,
            searcher.phases(network, model.router, pretext, head, self.learning_rate, generator),
            store,
            Schedule(store.sizes, self.batch_size, self.max_epochs, seed, generator),
            describe=lambda: {"mixture": {s: m.tolist() for s, m in _mixture(network).items()}},
            callbacks=deepcopy(
                self.callbacks
            ),  # They gather state, and parameters must not change.
            run_key=key,
            static=self.cuda_graphs,
            verbose=self.verbose,
        )
        if not searcher.routing:
            model.router.prototypes.data.zero_()  # Equal shares, as in training.
        network.freeze(store.batch(typical))
        if not all(tensor.isfinite().all() for tensor in network.buffers()):
            raise FloatingPointError("The embeddings are not finite. Try a lower learning_rate.")
        model.finish(store)
        return {"encoder_": encoder, "model_": model.cpu().eval(), "history_": history}


def _fit(key: str | None, estimator: BaseTransformer, graphs: Packed) -> dict[str, Any]:
    """Fit, as a function whose result joblib can store under `key`."""
    with torch.inference_mode(False), torch.enable_grad():
        return estimator._learn(graphs, key)


def _mixture(network: SuperNetwork) -> dict[str, np.ndarray]:
    return {slot: weights.numpy(force=True) for slot, weights in network.mixture().items()}


def _draw_seed(random_state: Any) -> int:
    # None takes fresh entropy, and so leaves numpy's global state untouched.
    rng = np.random.RandomState() if random_state is None else check_random_state(random_state)
    return int(rng.randint(2**31 - 1))


def _training_device(device: str | torch.device) -> torch.device:
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"Can't use device={device!r}: {cause}. Try 'auto' or 'cpu'.") from None
