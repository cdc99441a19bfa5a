"""Everything that a fit learns, and its use on new samples."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor

from sklearn_dsgas.features import Factors, FeatureEncoder
from sklearn_dsgas.graphs import GraphsLike, NodesLike, as_nodes
from sklearn_dsgas.levels import Level, Part, typical_samples
from sklearn_dsgas.models.row_cache import RowCache
from sklearn_dsgas.nn import Batch, Blueprint, Model, Seeded, SuperNetwork, UserLayers
from sklearn_dsgas.objectives.scoring import SCORE_SAMPLES, SCORE_SIZE, label_free_score
from sklearn_dsgas.spaces import Architecture, Setting


@dataclass(frozen=True)
class State:
    """A fitted model as plain data, but for its weights. The fields are those of `FittedModel`."""

    encoder: FeatureEncoder
    blueprint: Blueprint
    fixed: Architecture | None
    settings: Mapping[str, Setting]
    clarity: Mapping[str, Sequence[float]]


@dataclass(frozen=True, eq=False)
class FittedModel:
    """An encoder, a network and an output map.

    Attributes
    ----------
    level : Level
    encoder : Encoder or NodeEncoder
    module : Model
        The network and the output map.
    fixed : Architecture or None
        The architecture that the network was narrowed to.
    settings : mapping of str to Setting
        The estimator's settings that the space has values for, as they were chosen.
    clarity : mapping of str to sequence of float
        As in `Architecture`.
    """

    level: Level
    encoder: FeatureEncoder
    module: Model
    fixed: Architecture | None
    settings: Mapping[str, Setting]
    clarity: Mapping[str, Sequence[float]]
    _cache: RowCache = field(default_factory=RowCache, init=False, repr=False)

    @classmethod
    def from_state(
        cls, level: Level, state: State, weights: Mapping[str, np.ndarray], user_layers: UserLayers
    ) -> Self:
        """Rebuild a model from what `state` and `weights` returned."""
        with Seeded(torch.Generator()):
            network = SuperNetwork(state.blueprint, user_layers)
            module = Model(network, level.build_output(network)).eval()
        module.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        return cls(level, state.encoder, module, state.fixed, state.settings, state.clarity)

    def state(self) -> State:
        """Return all that shapes a row, but for the weights."""
        return State(
            self.encoder, self.module.network.blueprint, self.fixed, self.settings, self.clarity
        )

    def weights(self) -> dict[str, np.ndarray]:
        """Return the modules' parameters and buffers."""
        return {name: tensor.numpy(force=True) for name, tensor in self.module.state_dict().items()}

    @property
    def architecture(self) -> Architecture:
        """Each factor's heaviest option in each slot."""
        settings = self.fixed.settings if self.fixed else self.settings
        return Architecture(self.module.network.heaviest(), settings, self.clarity)

    def copy(self, device: torch.device) -> Self:
        """Return a model with modules of its own, on a device."""
        return replace(self, module=deepcopy(self.module).to(device))

    def transform(
        self, X: GraphsLike | NodesLike, device: torch.device, n_jobs: int | None = None
    ) -> np.ndarray:
        """Return the rows, of shape (n_samples, k * width)."""
        width = self.module.network.k * self.module.output.width
        return self.cached(X, partial(self._apply, Model.rows, device, n_jobs), width, Model.rows)

    def proba(
        self, X: GraphsLike | NodesLike, device: torch.device, n_jobs: int | None = None
    ) -> np.ndarray:
        """Return p(k | G), of shape (n_samples, k)."""
        compute = partial(self._apply, Model.proba, device, n_jobs)
        return self.cached(X, compute, self.module.network.k, Model.proba)

    def cached(
        self,
        X: GraphsLike | NodesLike,
        compute: Callable[[GraphsLike | NodesLike], np.ndarray],
        width: int,
        *made_by: object,
    ) -> np.ndarray:
        """Return ``compute(X)``; for nodes, through the `RowCache`."""
        if self.level.name == "graphs":
            return compute(X)
        return self._cache.rows(as_nodes(X), compute, width, made_by)

    def _apply(
        self,
        head: Callable[[Model, Tensor, Batch], Tensor],
        device: torch.device,
        n_jobs: int | None,
        X: GraphsLike | NodesLike,
    ) -> np.ndarray:
        module = self.on(device)
        parts = [Part(module.network, partial(head, module))]
        return self.level.apply(self.encoder, parts, X, device, n_jobs)

    @property
    def factors(self) -> Factors:
        """The factors that were found in the data."""
        if self.encoder.factors is None:
            raise ValueError(
                "This model's factors were not found in the data: it has readout='searched', or "
                "release 0.1 fitted it. Fit one with readout='wide'."
            )
        return self.encoder.factors

    def factor_scores(self, X: GraphsLike | NodesLike) -> np.ndarray:
        """Return each sample's place along each factor, of shape (n_samples, k)."""
        compute = partial(self.level.factor_scores, self.encoder, self.factors)
        return self.cached(X, compute, self.module.network.k, self.factors)

    def score(self, X: GraphsLike | NodesLike, device: torch.device) -> float:
        """Return the label-free score on an evenly spread part of the samples."""
        samples = self.level.samples(X)
        store = self.level.store(
            self.encoder, samples[:: -(-len(samples) // SCORE_SAMPLES)], device
        )
        batch = store.batch(typical_samples(store, 0, SCORE_SIZE))
        return label_free_score(self.on(device), batch, self.level.name)

    def on(self, device: torch.device) -> Model:
        """Return the modules, copied if the device is not theirs."""
        return self.module if device.type == "cpu" else self.copy(device).module
