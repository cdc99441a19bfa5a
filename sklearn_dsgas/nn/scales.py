"""Fixed scales that put a mixture's candidates on one footing."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.norm import unit_if_constant


class Scales(nn.Module):
    r"""One scale :math:`s_i` for each candidate, measured once before training.

    Without them sums over neighbours or nodes outweigh the rest, whatever the mixture says.

    Attributes
    ----------
    values : Tensor of shape (n_candidates,)
    measuring : bool
        Whether the next forward pass sets the values.
    """

    values: Tensor

    def __init__(self, n_candidates: int) -> None:
        super().__init__()
        self.register_buffer("values", torch.ones(n_candidates))
        self.measuring = False

    def measure(self, outputs: Iterable[Tensor]) -> None:
        """While measuring, scale each output, of shape (k, n, d), to unit spread over `n`."""
        for i, out in enumerate(outputs if self.measuring else ()):
            spread, size = (out - out.mean(1, keepdim=True)).square().mean(), out.square().mean()
            self.values[i] = (unit_if_constant(spread, size) + 1e-3 * size).rsqrt()

    def forward(self, outputs: Sequence[Tensor], alpha: Tensor) -> Tensor:
        """Mix outputs of shape (k, n, d) with `alpha`, of shape (k, n_candidates)."""
        self.measure(outputs)
        return (torch.stack(list(outputs)) * (alpha * self.values).T[..., None, None]).sum(0)
