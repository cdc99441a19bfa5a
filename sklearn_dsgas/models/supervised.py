"""A model that labels trained: a last layer on frozen embeddings, networks, or their average."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from sklearn_dsgas.graphs import GraphsLike, NodesLike
from sklearn_dsgas.levels import Part
from sklearn_dsgas.models.fitted import FittedModel
from sklearn_dsgas.models.last_layer import Kernel, on_device
from sklearn_dsgas.nn import Batch, Blueprint, Model, Predictor, Seeded


@dataclass(frozen=True)
class StoredNetwork:
    """A `Predictor` as plain data."""

    blueprint: Blueprint
    weights: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, predictor: Predictor) -> Self:
        """Take a network's blueprint and weights."""
        weights = {name: t.numpy(force=True) for name, t in predictor.state_dict().items()}
        return cls(predictor.network.blueprint, weights)

    def build(self) -> Predictor:
        """Return the network, in evaluation mode."""
        with Seeded(torch.Generator()):
            predictor = Predictor(self.blueprint, len(self.weights["last.bias"]))
        predictor.load_state_dict({name: torch.tensor(a) for name, a in self.weights.items()})
        return predictor.eval()


class SupervisedModel(NamedTuple):
    """The outputs are the sum of the last layer's on the embeddings, and of each network's.

    Attributes
    ----------
    embedder : FittedModel
        Its encoder serves the networks too.
    coef, intercept, kernel
        As in `LastLayer`.
    networks : tuple of Predictor
    """

    embedder: FittedModel
    coef: np.ndarray
    intercept: np.ndarray
    kernel: Kernel | None
    networks: tuple[Predictor, ...] = ()

    def outputs(
        self, X: GraphsLike | NodesLike, device: torch.device, n_jobs: int | None = None
    ) -> np.ndarray:
        """Return logits or targets, of shape (n_samples, n_outputs)."""
        level, encoder = self.embedder.level, self.embedder.encoder

        def compute(X: GraphsLike | NodesLike) -> np.ndarray:
            return level.apply(encoder, self.parts(device), X, device, n_jobs)

        made_by = self.coef, self.kernel, self.networks
        return self.embedder.cached(X, compute, len(self.coef), *made_by) + self.intercept

    def parts(self, device: torch.device) -> list[Part]:
        """Return each network that has a share in the outputs, with its head, on a device."""
        networks = [n if device.type == "cpu" else deepcopy(n).to(device) for n in self.networks]
        parts = [Part(predictor.network, predictor.outputs) for predictor in networks]
        if self.coef.any() or self.kernel or not parts:
            module, last = self.embedder.on(device), on_device(self.coef, self.kernel, device)
            parts.append(Part(module.network, partial(_through, module, last)))
        return parts

    def mapped(self, scale: np.ndarray, shift: np.ndarray) -> Self:
        """Return the model whose outputs are ``scale * outputs + shift``."""
        column, kernel = scale[:, None], self.kernel
        return self._replace(
            coef=self.coef * column,
            intercept=self.intercept * scale + shift,
            kernel=kernel and replace(kernel, coef=kernel.coef * column),
            networks=tuple(scaled(network, scale) for network in self.networks),
        )


@torch.no_grad()
def scaled(predictor: Predictor, scale: np.ndarray | float) -> Predictor:
    """Return a copy on the CPU, with each output multiplied."""
    copy, factor = deepcopy(predictor).cpu(), torch.tensor(scale, dtype=torch.float32)
    copy.last.weight.mul_(factor.view(-1, 1))
    copy.last.bias.mul_(factor)
    return copy


def _through(module: Model, last: Callable[[Tensor], Tensor], z: Tensor, batch: Batch) -> Tensor:
    return last(module.rows(z, batch))
