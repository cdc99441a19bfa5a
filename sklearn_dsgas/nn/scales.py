"""Fixed scales that put a mixture's candidates on one footing."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

SPREAD_ROWS = 4096
"""So many rows, evenly spread, are enough to measure a scale."""


class Calibrated(nn.Module):
    """A module with buffers that are measured on the data once, before training.

    Attributes
    ----------
    measuring : bool
        Whether the next forward pass sets them.
    """

    measuring = False


class Scales(Calibrated):
    r"""One scale :math:`s_i` for each candidate, measured once before training.

    Without them sums over neighbours or nodes outweigh the rest, whatever the mixture says.

    Attributes
    ----------
    values : Tensor of shape (n_candidates,)
    """

    values: Tensor

    def __init__(self, n_candidates: int) -> None:
        super().__init__()
        self.register_buffer("values", torch.ones(n_candidates))

    def measure(self, outputs: Iterable[Tensor]) -> None:
        """While measuring, scale each output, of shape (k, n, d), to unit spread over `n`."""
        for i, out in enumerate(outputs if self.measuring else ()):
            self.values[i] = _spread(out).rsqrt()

    def match(self, outputs: Iterable[tuple[int, Tensor]], like: Tensor) -> None:
        """While measuring, scale some outputs, given with their numbers, to a tensor's spread."""
        if self.measuring:
            wanted = _spread(like)
            for i, out in outputs:
                self.values[i] = (wanted / _spread(out)).sqrt()

    def forward(self, outputs: Sequence[Tensor], alpha: Tensor) -> Tensor:
        """Mix outputs of shape (k, n, d) with `alpha`, of shape (k, n_candidates)."""
        self.measure(outputs)
        return (torch.stack(list(outputs)) * (alpha * self.values).T[..., None, None]).sum(0)


def _spread(x: Tensor) -> Tensor:
    """Return the mean variance over axis 1, with a floor; ``Tensor.var`` is ten times slower."""
    x = x[:, :: max(x.shape[1] // SPREAD_ROWS, 1)]
    size = torch.linalg.vector_norm(x, dim=2).square().mean() / x.shape[2]
    variance = size - x.mean(1).square().mean()
    return torch.where(variance > 1e-5 * size + 1e-8, variance, 1) + 1e-3 * size
