"""The linear layer on top of the embeddings: a scikit-learn model that gradients pass through."""

import warnings
from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from torch import Tensor, nn
from torch.nn import functional as F


class Head(nn.Module, ABC):
    """One linear map for each task.

    Parameters
    ----------
    weight : ndarray of shape (n_tasks, n_outputs, width)
    bias : ndarray of shape (n_tasks, n_outputs)
    """

    weight: Tensor
    bias: Tensor

    C_GRID: ClassVar[tuple[float, ...]] = (1.0, 4.0, 16.0, 64.0, 256.0, 1024.0)
    """The inverse penalties to choose among, for rows of unit length."""
    DEFAULT_C: ClassVar[float] = 64.0
    """For so few labels that none can be held out."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("weight", torch.tensor(weight, dtype=torch.float32))
        self.register_buffer("bias", torch.tensor(bias, dtype=torch.float32))

    @classmethod
    def fit(cls, rows: np.ndarray, values: np.ndarray, weights: np.ndarray, C: float) -> Self:
        """Fit to rows of shape (n, width); `values` and `weights` are as in `Targets`."""
        length = float(np.sqrt(rows.var(axis=0).sum())) + 1e-6
        scaled, tasks = rows / length, zip(values.T, weights.T, strict=True)
        weight, bias = zip(*(cls._fit_task(scaled, y, w, C) for y, w in tasks), strict=True)
        return cls(np.array(weight) / length, np.array(bias))

    def forward(self, rows: Tensor) -> Tensor:
        """Return outputs of shape (n, n_tasks, n_outputs)."""
        return torch.einsum("nw,tcw->ntc", rows, self.weight) + self.bias

    def beside(self, other: Self, share: float) -> Self:
        """Return the weighted mean of two heads, for their columns side by side."""
        weight = torch.cat([(1 - share) * self.weight, share * other.weight], dim=2)
        return type(self)(weight.numpy(), self.bias.lerp(other.bias, share).numpy())

    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """Return scikit-learn's ``coef_`` and ``intercept_``: one output for two classes."""
        outputs = slice(1 if self.bias.shape[1] == 2 else 0, None)
        weight, bias = (p[:, outputs].flatten(0, 1) for p in (self.weight, self.bias))
        return weight.numpy(force=True), bias.numpy(force=True).astype(np.float64)

    def loss(self, rows: Tensor, values: Tensor, weights: Tensor) -> Tensor:
        """Return the weighted mean of the losses."""
        return (self._losses(self(rows), values) * weights).mean()

    @staticmethod
    @abstractmethod
    def _fit_task(
        rows: np.ndarray, y: np.ndarray, weights: np.ndarray, C: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return one task's weight and bias."""

    @staticmethod
    @abstractmethod
    def _losses(outputs: Tensor, values: Tensor) -> Tensor:
        """Return losses of shape (n, n_tasks)."""


class LogisticHead(Head):
    """A softmax over each task's classes."""

    @staticmethod
    def _fit_task(
        rows: np.ndarray, y: np.ndarray, weights: np.ndarray, C: float
    ) -> tuple[np.ndarray, np.ndarray]:
        if len(np.unique(y[weights > 0])) < 2:
            # One class teaches nothing but the prior, smoothed by half a sample of each.
            counts = np.bincount(y[weights > 0], minlength=2) + 0.5
            return np.zeros((2, rows.shape[1])), np.log(counts / counts[0])
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(C=C).fit(rows, y, sample_weight=weights)
        # With two classes, scikit-learn gives the second one's logit against a first of 0.
        missing = len(model.classes_) - len(model.coef_)
        return np.pad(model.coef_, ((missing, 0), (0, 0))), np.pad(model.intercept_, (missing, 0))

    @staticmethod
    def _losses(outputs: Tensor, values: Tensor) -> Tensor:
        return F.cross_entropy(outputs.mT, values, reduction="none")


class RidgeHead(Head):
    """Least squares on each standardised target."""

    C_GRID = tuple(4.0**power for power in range(-3, 6))
    DEFAULT_C = 4.0

    @staticmethod
    def _fit_task(
        rows: np.ndarray, y: np.ndarray, weights: np.ndarray, C: float
    ) -> tuple[np.ndarray, np.ndarray]:
        known = weights > 0
        model = Ridge(1 / C).fit(rows[known].astype(np.float64), y[known], weights[known])
        return model.coef_[None], np.array([model.intercept_])

    @staticmethod
    def _losses(outputs: Tensor, values: Tensor) -> Tensor:
        return (outputs[..., 0] - values).square()
