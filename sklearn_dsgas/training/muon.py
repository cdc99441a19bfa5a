"""Muon (Jordan et al. 2024): momentum, with each matrix's update made orthogonal."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sklearn_dsgas.devices import has_fast_bfloat16

MOMENTUM = 0.9
RATE_RATIO = 5.0
"""Its learning rate, over Adam's for the other parameters."""
_NEWTON_SCHULZ, _N_STEPS = (3.4445, -4.775, 2.0315), 5


class Muon:
    """Updates square matrices of one size together.

    torch's own takes them one at a time, and always in bfloat16, which many processors emulate.

    Parameters
    ----------
    matrices : sequence of Parameter of shape (d, d)
    """

    def __init__(self, matrices: Sequence[nn.Parameter]) -> None:
        self.matrices = matrices
        self.momentum = torch.zeros_like(torch.stack([*matrices]))
        is_fast = has_fast_bfloat16(self.momentum.device)
        self.dtype = torch.bfloat16 if is_fast else self.momentum.dtype

    @torch.no_grad()
    def step(self, rate: float, decay: float) -> None:
        """Shrink the matrices by the share `decay`, take a step, and clear their gradients."""
        grads = torch.stack([0 * m if m.grad is None else m.grad for m in self.matrices])
        self.momentum.mul_(MOMENTUM).add_(grads)
        updates = _orthogonal(grads.add_(self.momentum, alpha=MOMENTUM), self.dtype).to(grads.dtype)
        for matrix, update in zip(self.matrices, updates, strict=True):
            matrix.mul_(1 - decay).sub_(update, alpha=RATE_RATIO * rate)
            matrix.grad = None


def _orthogonal(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Bring the singular values of each matrix near 1, by Newton and Schulz's iteration."""
    a, b, c = _NEWTON_SCHULZ
    x = (x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(dtype)
    for _ in range(_N_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
