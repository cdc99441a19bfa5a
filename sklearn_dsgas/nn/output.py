"""The last step: embeddings as rows that a downstream model can take unscaled."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.block_map import BlockMap
from sklearn_dsgas.nn.counts import count_width, total_width
from sklearn_dsgas.nn.input_map import HopMixture
from sklearn_dsgas.nn.network import SuperNetwork


class Output(nn.Module, ABC):
    """Turns a network's embeddings into rows.

    Attributes
    ----------
    width : int
        The number of columns of one factor.
    """

    width: int

    def gather(self, z: Tensor, batch: Batch, network: SuperNetwork) -> Tensor:
        """Return all that the blocks are made from, of shape (k, n, n_columns)."""
        return z

    @abstractmethod
    def fit(self, gathered: Tensor, scores: Tensor | None) -> None:
        """Learn from what `gather` returned, and from the factors' scores of shape (n, k)."""

    @abstractmethod
    def forward(self, z: Tensor, batch: Batch, network: SuperNetwork) -> Tensor:
        """Return rows of shape (n, k * width) from embeddings of shape (k, n, n_channels)."""


class GraphOutput(Output):
    """Evens out the directions within each block, and the rows' lengths, part of the way."""

    POWER = 0.4
    """0 leaves a block's spectrum as it is, and 1 flattens it."""
    POOLED_WEIGHT = 2.0
    """What a pooled column counts, beside 1 for a count. They are fewer, and less noisy."""
    TOTAL_WEIGHT = 7.0
    """The same for the totals of a molecule's chemistry, on which physical properties depend."""
    ROW_POWER, ROW_FLOOR = 0.75, 0.1
    """A row is divided by its size plus the floor, to this power: 1 would make lengths equal."""
    MAX_SIZE = 8.0
    """A row's root mean square, which is about 1 in `fit`, levels off here."""

    max_size: Tensor
    row_power: Tensor
    row_floor: Tensor
    centre: Tensor

    def __init__(self, network: SuperNetwork) -> None:
        super().__init__()
        blueprint, width = network.blueprint, network.readout.width
        self.width = blueprint.factor_size or width
        self.n_pooled = width - count_width(blueprint) if blueprint.counts else width
        self.n_totals = total_width(blueprint)
        self.blocks = BlockMap(network.k, width, self.width, blueprint.separates)
        self.register_buffer("row_power", torch.tensor(self.ROW_POWER))
        self.register_buffer("row_floor", torch.tensor(self.ROW_FLOOR))
        self.register_buffer("max_size", torch.tensor(self.MAX_SIZE))
        self.register_buffer("centre", torch.zeros(network.k * self.width))

    def fit(self, gathered: Tensor, scores: Tensor | None) -> None:
        """Learn the blocks' map; see `Output.fit`."""
        emphasis = torch.ones_like(gathered[:, :1])
        emphasis[..., : self.n_pooled] = self.POOLED_WEIGHT
        # By their mean deviation, or standardising would blow a rare feature up.
        totals = gathered[..., : self.n_totals]
        distance = (totals - totals.mean(1, keepdim=True)).abs()
        spread = (distance.square().mean(1, keepdim=True) + 1e-3).sqrt()
        emphasis[..., : self.n_totals] = self.TOTAL_WEIGHT * distance.mean(1, keepdim=True) / spread
        # Molecules' weak directions are rare substructures, which often decide their activity.
        self.blocks.fit_whitened(gathered, scores, self.POWER, emphasis, self.n_totals > 0)
        self.centre.copy_(self._evened(gathered, scores).mean(0))

    def forward(self, z: Tensor, batch: Batch, network: SuperNetwork) -> Tensor:
        """Return the rows; see `Output.forward`."""
        rows = self._evened(z, batch.scores) - self.centre
        return rows * ((1 + (_size(rows) / self.max_size) ** 4) ** -0.25).to(rows.dtype)

    def _evened(self, z: Tensor, scores: Tensor | None) -> Tensor:
        rows = self.blocks(z, scores).transpose(0, 1).flatten(1)
        return rows * ((_size(rows) + self.row_floor) ** -self.row_power).to(rows.dtype)


def _size(rows: Tensor) -> Tensor:
    """Return each row's root mean square, in float64, whose squares don't overflow."""
    length = torch.linalg.vector_norm(rows, dim=1, keepdim=True, dtype=torch.float64)
    return length / rows.shape[1] ** 0.5


class NodeOutput(Output):
    """Sets each factor's smoothed features, if there are any, before its learned columns."""

    LEARNED_SCALE = 0.35
    """The length of the learned columns, beside 1 for the smoothed features."""
    LEAST_LENGTH = 1e-2
    """A shorter embedding is not blown up to that length."""

    learned_scale: Tensor
    least_length: Tensor

    def __init__(self, network: SuperNetwork) -> None:
        super().__init__()
        blueprint = network.blueprint
        self.is_smoothed = isinstance(network.input, HopMixture) and network.input.is_chosen
        width = network.readout.width + self.is_smoothed * blueprint.layout.width
        self.width, is_mapped = (
            blueprint.factor_size or width,
            blueprint.separates or blueprint.factor_size,
        )
        self.blocks = (
            BlockMap(network.k, width, self.width, blueprint.separates) if is_mapped else None
        )
        self.register_buffer("learned_scale", torch.tensor(self.LEARNED_SCALE))
        self.register_buffer("least_length", torch.tensor(self.LEAST_LENGTH))

    def gather(self, z: Tensor, batch: Batch, network: SuperNetwork) -> Tensor:
        """Return the smoothed features and the learned columns; see `Output.gather`."""
        z = z / z.norm(dim=-1, keepdim=True).clamp(min=self.least_length)
        if self.is_smoothed and isinstance(network.input, HopMixture):
            return torch.cat(
                [network.input.mix(batch, network.mixture()), self.learned_scale * z], -1
            )
        return z

    def fit(self, gathered: Tensor, scores: Tensor | None) -> None:
        """Learn the blocks' map, which keeps their scale; see `Output.fit`."""
        if self.blocks:
            self.blocks.fit(gathered, scores)

    def forward(self, z: Tensor, batch: Batch, network: SuperNetwork) -> Tensor:
        """Return the rows; see `Output.forward`."""
        z = self.gather(z, batch, network)
        return (self.blocks(z, batch.scores) if self.blocks else z).transpose(0, 1).flatten(1)
