"""Ridge regression in closed form."""

import torch
from torch import Tensor
from torch.nn import functional as F


def kernel(counts: Tensor) -> Tensor:
    """Return the centred Gram matrices, of shape (k, n, n), with a mean diagonal of 1."""
    gram = counts @ counts.mT
    gram = gram - gram.mean(1, keepdim=True)
    gram = gram - gram.mean(2, keepdim=True)
    return gram / (gram.diagonal(dim1=1, dim2=2).mean(1)[:, None, None] + 1e-3)


def ridge_losses(z: Tensor, kernels: Tensor, ridge: float) -> Tensor:
    """Return each sample's part, of shape (n, k), of the ridge objective at its minimum."""
    z = F.normalize(z, dim=-1, eps=1e-3)
    gram = z @ z.mT + ridge * torch.eye(z.shape[1], dtype=z.dtype, device=z.device)
    inverse = torch.linalg.inv_ex(gram).inverse
    return ridge * (inverse * kernels).sum(-1).T


def loo_residuals(x: Tensor, targets: Tensor, ridge: float = 0.03) -> Tensor:
    """Return the errors of predicting each row from a regression on the other rows.

    Parameters
    ----------
    x : Tensor of shape (k, n, width)
        Standardised columns.
    targets : Tensor of shape (k, n, n_targets)
        Centred.
    ridge : float, default=0.03
        The penalty, for each row.
    """
    penalty = ridge * x.shape[1] * torch.eye(x.shape[2], dtype=x.dtype, device=x.device)
    solved = x @ torch.linalg.inv(x.mT @ x + penalty)
    return (targets - solved @ (x.mT @ targets)) / (1 - (solved * x).sum(2, keepdim=True))
