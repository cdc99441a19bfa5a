"""The last step: embeddings as rows that a downstream model can take unscaled."""

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.norm import unit_if_constant


class Whitening(nn.Module):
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
    ROW_POWER = 0.6
    """0 leaves the rows' lengths as they are, and 1 makes them equal."""
    MAX_SIZE = 8.0
    """A row's root mean square, which is about 1 in `fit`, levels off here."""

    max_size: Tensor
    mean: Tensor
    matrix: Tensor

    def __init__(self, k: int, width: int) -> None:
        super().__init__()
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

    def forward(self, z: Tensor) -> Tensor:
        """Return rows of shape (n, k * width) from embeddings of shape (k, n, width)."""
        rows = ((z - self.mean) @ self.matrix).transpose(0, 1).flatten(1)
        size = torch.linalg.vector_norm(rows, dim=1, keepdim=True, dtype=torch.float64)
        size = size / rows.shape[1] ** 0.5
        gain = (size + 0.1) ** -self.ROW_POWER
        return rows * (gain * (1 + (size * gain / self.max_size) ** 4) ** -0.25).to(rows.dtype)
