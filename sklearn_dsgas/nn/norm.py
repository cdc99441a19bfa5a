"""Normalisation that keeps the factors apart."""

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.blueprint import Blueprint, ReadoutStyle
from sklearn_dsgas.nn.context import Context
from sklearn_dsgas.nn.tall import over_rows
from sklearn_dsgas.spaces import LayerStyle

START_SHIFT = 0.5
"""Lets two thirds of the nodes through each ReLU, so that an untrained layer loses less."""


def unit_if_constant(variance: Tensor, mean_square: Tensor | float = 0.0) -> Tensor:
    """Return variances to divide by: 1 where there is only rounding, which must not be blown up."""
    return torch.where(variance > 1e-8 * (mean_square + 1), variance, 1)


class FactorNorm(nn.Module):
    """Batch normalisation that keeps each factor's statistics apart.

    In evaluation it uses the statistics of the last batch that it saw in training, so
    that a row depends on its own graph alone.

    Parameters
    ----------
    k, width : int
        The numbers of factors and of channels.
    affine : bool, default=True
        Whether to learn a gain and a shift, which the factors share.
    eps : float, default=1e-5
        Added to the variances.
    shift : float, default=0.0
        Where the shift starts.
    """

    mean: Tensor
    variance: Tensor
    gain: Tensor
    shift: Tensor

    def __init__(
        self, k: int, width: int, affine: bool = True, eps: float = 1e-5, shift: float = 0.0
    ) -> None:
        super().__init__()
        self.eps = eps
        self.register_buffer("mean", torch.zeros(k, 1, width))
        self.register_buffer("variance", torch.ones(k, 1, width))
        for name, start in (("gain", torch.ones(width)), ("shift", torch.full((width,), shift))):
            if affine:
                self.register_parameter(name, nn.Parameter(start))
            else:
                self.register_buffer(name, start, persistent=False)

    def forward(
        self, x: Tensor, present: Tensor | None = None, factors: slice = slice(None)
    ) -> Tensor:
        """Normalise some factors' `x`, of shape (k, n, width), by the rows that are `present`."""
        if not self.training:
            return self._frozen(x, factors)
        present = x.new_ones(x.shape[1]) if present is None else present
        share = (present / present.sum(-1, keepdim=True))[..., None]
        out, mean, variance = _Normalise.apply(x, share, self.gain, self.shift, self.eps)
        self.mean[factors] = mean
        self.variance[factors] = unit_if_constant(variance, mean.square())
        return out

    def rectify_(self, x: Tensor, present: Tensor) -> Tensor:
        """Normalise and apply ReLU. It may overwrite `x`, which is twice as fast."""
        if self.training or torch.is_grad_enabled():
            return self(x, present).relu_()
        return self._frozen(x, slice(None), out=x).relu_()

    def _frozen(self, x: Tensor, factors: slice, out: Tensor | None = None) -> Tensor:
        scale = self.gain * (self.variance[factors] + self.eps).rsqrt()
        return torch.addcmul(self.shift - self.mean[factors] * scale, x, scale, out=out)


class RowNorm(nn.LayerNorm):
    """Layer normalisation, with the same `rectify_` as `FactorNorm`."""

    def rectify_(self, x: Tensor, present: Tensor) -> Tensor:
        """Normalise each row of `x`, of shape (k, n, width), and apply ReLU."""
        return self(x).relu_()


def build_norm(blueprint: Blueprint) -> FactorNorm | RowNorm:
    """Return the normalisation after a layer: over the batch for graphs, over a row for nodes."""
    k, d, eps = blueprint.k, blueprint.hidden_size, blueprint.constants.norm_eps
    on_graphs = blueprint.readout in (ReadoutStyle.WIDE, ReadoutStyle.SEARCHED)
    shift = START_SHIFT if blueprint.layers is LayerStyle.PER_FACTOR else 0.0
    return FactorNorm(k, d, eps=eps, shift=shift) if on_graphs else RowNorm(d, eps)


class _Normalise(torch.autograd.Function):
    """Written out because autograd makes three times as many passes over `x`."""

    @staticmethod
    def forward(
        ctx: Context[None], x: Tensor, share: Tensor, gain: Tensor, shift: Tensor, eps: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        work = x * share
        mean = work.sum(1, keepdim=True)
        centred = x - mean
        variance = over_rows(share, torch.square(centred, out=work))
        inverse = (variance + eps).rsqrt()
        ctx.save_for_backward(centred, share, inverse, gain)
        ctx.mark_non_differentiable(mean, variance)
        return torch.addcmul(shift, centred, gain * inverse, out=work), mean, variance

    @staticmethod
    def backward(ctx: Context[None], grad: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        centred, share, inverse, gain = ctx.saved_tensors
        work = grad * centred
        grad_gain = work.sum(1, keepdim=True) * inverse
        grad_shift = grad.sum(1, keepdim=True)
        torch.addcmul(grad_shift, centred, grad_gain * inverse, out=work)
        torch.addcmul(grad, work, share, value=-1, out=work).mul_(gain * inverse)
        return work, None, grad_gain.sum((0, 1)), grad_shift.sum((0, 1)), None
