"""A label-free measure of embeddings, comparable across their widths."""

import torch
from torch import Tensor

RIDGE = 0.3
SCORE_SAMPLES, SCORE_SIZE = 1000, 1_000_000
"""A score is taken on at most so many samples, nodes plus edges."""


def loo_kernel_r2(rows: Tensor, targets: Tensor) -> float:
    """Return the leave-one-out R² of an RBF kernel ridge regression.

    The kernel is that of a default ``SVC()``. Leaving each sample out keeps wider
    embeddings from winning by their width alone.

    Parameters
    ----------
    rows : Tensor of shape (n_samples, width)
    targets : Tensor of shape (n_samples, n_targets)
    """
    rows, targets = rows.double(), (targets - targets.mean(0)).double()
    distances = torch.cdist(rows, rows).square() / (rows.shape[1] * rows.var(correction=0) + 1e-9)
    inverse = torch.linalg.inv((-distances).exp() + RIDGE * torch.eye(len(rows)))
    errors = inverse @ targets / inverse.diagonal()[:, None]
    return float(1 - (errors.square().sum() + 1e-9) / (targets.square().sum() + 1e-9))
