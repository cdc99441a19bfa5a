"""The last step: embeddings as rows that a downstream model can take unscaled."""

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.input_map import HopMixture
from sklearn_dsgas.nn.network import SuperNetwork
from sklearn_dsgas.nn.norm import unit_if_constant


class Output(nn.Module):
    """Turns embeddings into rows; its ``forward`` takes them with their batch and their network.

    Attributes
    ----------
    width : int
        The number of columns of one factor.
    """

    width: int

    def fit(self, z: Tensor) -> None:
        """Learn from embeddings of shape (k, n, width)."""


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
        smoothed = isinstance(network.input, HopMixture) and network.input.is_chosen
        self.n_smoothed = network.blueprint.layout.nearest.width if smoothed else 0
        self.width = self.n_smoothed + network.readout.width
        self.register_buffer("learned_scale", torch.tensor(self.LEARNED_SCALE))
        self.register_buffer("least_length", torch.tensor(self.LEAST_LENGTH))

    def forward(self, z: Tensor, batch: Batch, network: SuperNetwork) -> Tensor:
        """Return rows of shape (n, k * width) from embeddings of shape (k, n, hidden_size)."""
        z = z / z.norm(dim=-1, keepdim=True).clamp(min=self.least_length)
        if self.n_smoothed and isinstance(network.input, HopMixture):
            z = torch.cat([network.input.mix(batch, network.mixture()), self.learned_scale * z], -1)
        return z.transpose(0, 1).flatten(1)


class Whitening(Output):
    """Evens out the directions within each factor, and the rows' lengths, part of the way.

    No column mixes two factors, so block k of a row comes from factor k alone, up to
    the row's one overall scale.

    Parameters
    ----------
    k, width : int
        The number of factors, and the width of one factor's embedding.
    """

    POWER = 0.45
    """0 leaves the spectrum as it is, and 1 flattens it."""
    FLOOR = 0.05
    """Directions with less variance than this are not blown up."""
    ROW_POWER, ROW_FLOOR = 0.6, 0.1
    """A row is divided by its size plus the floor, to this power: 1 would make lengths equal."""
    MAX_SIZE = 8.0
    """A row's root mean square, which is about 1 in `fit`, levels off here."""

    max_size: Tensor
    row_power: Tensor
    row_floor: Tensor
    mean: Tensor
    matrix: Tensor

    def __init__(self, k: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.register_buffer("row_power", torch.tensor(self.ROW_POWER))
        self.register_buffer("row_floor", torch.tensor(self.ROW_FLOOR))
        self.register_buffer("max_size", torch.tensor(self.MAX_SIZE))
        self.register_buffer("mean", torch.zeros(k, 1, width))
        self.register_buffer("matrix", torch.eye(width).repeat(k, 1, 1))

    def fit(self, z: Tensor) -> None:
        """Learn from embeddings of shape (k, n, width)."""
        self.mean.copy_(z.mean(1, keepdim=True))
        centred = (z - self.mean).double()
        scale = (unit_if_constant(centred.square().mean(1, keepdim=True)) + 1e-2).rsqrt()
        centred *= scale
        variances, axes = torch.linalg.eigh(centred.mT @ centred / z.shape[1])
        gains = (variances.clamp(min=0) + self.FLOOR) ** (-self.POWER / 2)
        gains /= (unit_if_constant((variances * gains**2).mean(1, keepdim=True)) + 1e-2).sqrt()
        self.matrix.copy_(scale.mT * (axes * gains[:, None]) @ axes.mT)

    def forward(self, z: Tensor, batch: Batch, network: SuperNetwork) -> Tensor:
        """Return rows of shape (n, k * width) from embeddings of shape (k, n, width)."""
        rows = ((z - self.mean) @ self.matrix).transpose(0, 1).flatten(1)
        size = torch.linalg.vector_norm(rows, dim=1, keepdim=True, dtype=torch.float64)
        size = size / rows.shape[1] ** 0.5
        gain = (size + self.row_floor) ** -self.row_power
        return rows * (gain * (1 + (size * gain / self.max_size) ** 4) ** -0.25).to(rows.dtype)
