"""The three architecture augmentations (section 3.3)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn.utils import parameters_to_vector

from sklearn_dsgas.nn import Batch, Mixture, SuperNetwork

AUGMENTATIONS = ("operations", "weights", "embeddings")

_N_MASKS = 512


@dataclass(frozen=True)
class Augmenter:
    """Runs a slightly changed network: :math:`T_f` in Eq. 11.

    Each call applies one of `kinds`, chosen uniformly. The choice only zeroes the others'
    strengths, so every call launches the same kernels and none waits for the device. The result
    is a fixed target: no gradient flows through it.

    Attributes
    ----------
    kinds : tuple of str
        Some of `AUGMENTATIONS`.
    temperature_range, weight_ratio, dropout : float
        The paper's r1, r2 and r3.
    generator : torch.Generator
    """

    kinds: tuple[str, ...]
    temperature_range: float
    weight_ratio: float
    dropout: float
    generator: torch.Generator

    @torch.no_grad()
    def __call__(
        self,
        network: SuperNetwork,
        batch: Batch,
        mix: Callable[[Tensor | float], Mixture] | None = None,
    ) -> Tensor:
        """Return embeddings of shape (k, n_samples, width); `mix` takes a temperature."""
        like = batch.weight
        choice = (self._uniform(like) * len(self.kinds)).floor()
        on = {kind: choice == i for i, kind in enumerate(self.kinds)}
        mixture = (mix or network.mixture)(
            self._temperature(like, on["operations"]) if "operations" in on else 1
        )
        weights = self._weights(network, on["weights"]) if "weights" in on else {}
        dropout = partial(self._drop, on["embeddings"]) if "embeddings" in on else None
        return functional_call(network, weights, (batch, mixture, dropout), tie_weights=False)

    def _temperature(self, like: Tensor, on: Tensor) -> Tensor:
        """Draw the softmax temperature of Eq. 13."""
        low, high = 1 / self.temperature_range, self.temperature_range
        return torch.where(on, low + (high - low) * self._uniform(like), 1)

    def _weights(self, network: SuperNetwork, on: Tensor) -> dict[str, Tensor]:
        """Add noise, as large as each tensor's own spread, to a share of the weights."""
        weights = network.weights()
        flat, sizes = parameters_to_vector(weights.values()), [w.numel() for w in weights.values()]
        spreads = [part.std(correction=0).expand_as(part) for part in flat.split(sizes)]
        noise = torch.empty_like(flat).normal_(generator=self.generator)
        noise *= self._uniform(flat, len(flat)) < self.weight_ratio * on
        parts = flat.addcmul_(noise, torch.cat(spreads)).split(sizes)
        return {
            name: part.view_as(weights[name]) for name, part in zip(weights, parts, strict=True)
        }

    def _drop(self, on: Tensor, h: Tensor) -> Tensor:
        """Drop entries of a layer's output, of shape (k, n, d)."""
        (k, n, d), rate = h.shape, self.dropout * on
        # Rows pick from a table of masks: a draw for each entry would cost more than the layer.
        masks = (self._uniform(h, _N_MASKS, d) >= rate).to(h.dtype) / (1 - rate)
        pick = torch.randint(_N_MASKS, (k * n,), generator=self.generator, device=h.device)
        return h * masks.index_select(0, pick).view_as(h)

    def _uniform(self, like: Tensor, *shape: int) -> Tensor:
        return like.new_empty(shape).uniform_(generator=self.generator)
