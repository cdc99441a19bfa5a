"""The linear layer on top of the embeddings: a logistic regression that gradients pass through."""

import warnings
from typing import Self

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn import functional as F

C_GRID = (1.0, 4.0, 16.0, 64.0, 256.0, 1024.0)
"""For rows of unit length."""


class Head(nn.Module):
    """One softmax for each task.

    Parameters
    ----------
    weight : ndarray of shape (n_tasks, n_classes, width)
    bias : ndarray of shape (n_tasks, n_classes)
    """

    weight: Tensor
    bias: Tensor

    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("weight", torch.tensor(weight, dtype=torch.float32))
        self.register_buffer("bias", torch.tensor(bias, dtype=torch.float32))

    @classmethod
    def fit(cls, rows: np.ndarray, codes: np.ndarray, weights: np.ndarray, C: float) -> Self:
        """Fit to rows of shape (n, width); `codes` and `weights` are as in `Targets`."""
        length = float(np.sqrt(rows.var(axis=0).sum())) + 1e-6
        weight, bias = [], []
        for y, w in zip(codes.T, weights.T, strict=True):
            if len(np.unique(y[w > 0])) < 2:
                # One class teaches nothing but the prior, smoothed by half a sample of each.
                counts = np.bincount(y[w > 0], minlength=2) + 0.5
                weight.append(np.zeros((2, rows.shape[1])))
                bias.append(np.log(counts / counts[0]))
                continue
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model = LogisticRegression(C=C).fit(rows / length, y, sample_weight=w)
            # With two classes, scikit-learn gives the second one's logit against a first of 0.
            missing = len(model.classes_) - len(model.coef_)
            weight.append(np.pad(model.coef_ / length, ((missing, 0), (0, 0))))
            bias.append(np.pad(model.intercept_, (missing, 0)))
        return cls(np.array(weight), np.array(bias))

    def forward(self, rows: Tensor) -> Tensor:
        """Return logits of shape (n, n_tasks, n_classes)."""
        return torch.einsum("nw,tcw->ntc", rows, self.weight) + self.bias

    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """Return scikit-learn's ``coef_`` and ``intercept_``: one output for two classes."""
        outputs = slice(1 if self.bias.shape[1] == 2 else 0, None)
        weight, bias = (p[:, outputs].flatten(0, 1) for p in (self.weight, self.bias))
        return weight.numpy(force=True), bias.numpy(force=True).astype(np.float64)

    def loss(self, rows: Tensor, codes: Tensor, weights: Tensor) -> Tensor:
        """Return the weighted mean cross-entropy."""
        return (F.cross_entropy(self(rows).mT, codes, reduction="none") * weights).mean()
