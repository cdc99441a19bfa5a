"""The linear layer on top of the embeddings, and the losses of every supervised model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import torch
from sklearn.linear_model import Ridge
from torch import Tensor
from torch.nn import functional as F


@dataclass(frozen=True, eq=False)
class Head(ABC):
    """One linear map for each task. A task of two classes has one output: the second's logit.

    Attributes
    ----------
    weight : Tensor of shape (n_tasks, n_outputs, width)
    bias : Tensor of shape (n_tasks, n_outputs)
    C : float
        The inverse penalty that it was fitted with, for rows of unit length.
    """

    weight: Tensor
    bias: Tensor
    C: float

    C_GRID: ClassVar[tuple[float, ...]]
    DEFAULT_C: ClassVar[float]
    """It holds unless validation clearly favours another."""

    def __call__(self, rows: np.ndarray) -> Tensor:
        """Return outputs of shape (n, n_tasks, n_outputs)."""
        return torch.einsum("nw,tcw->ntc", torch.as_tensor(rows), self.weight) + self.bias

    @classmethod
    @abstractmethod
    def fit(
        cls,
        rows: np.ndarray,
        values: np.ndarray,
        weights: np.ndarray,
        C: float,
        start: Self | None = None,
    ) -> Self:
        """Fit to rows of shape (n, width); `values` and `weights` are as in `Targets`.

        An iterative solver begins at `start`.
        """

    @staticmethod
    @abstractmethod
    def prior(values: np.ndarray, weights: np.ndarray) -> Tensor:
        """Return the best constant outputs, of shape (n_tasks, n_outputs)."""

    @staticmethod
    @abstractmethod
    def losses(outputs: Tensor, values: Tensor, weights: Tensor) -> Tensor:
        """Return each sample's weighted loss, as a mean over the tasks, of shape (n,)."""


class LogisticHead(Head):
    """Logistic regressions, solved together so that each pass over the rows serves all tasks."""

    C_GRID = tuple(4.0**power for power in range(-1, 7))
    DEFAULT_C = 64.0

    @classmethod
    def fit(
        cls,
        rows: np.ndarray,
        values: np.ndarray,
        weights: np.ndarray,
        C: float,
        start: Self | None = None,
    ) -> Self:
        """Fit by L-BFGS; see `Head.fit`."""
        x, y, w = torch.as_tensor(rows), torch.tensor(values), torch.tensor(weights).float()
        mean, length, prior = x.mean(0), spread(rows), cls.prior(values, weights)
        weight = start.weight * length if start else x.new_zeros(*prior.shape, x.shape[1])
        bias = start.bias + start.weight @ mean if start else prior.clone()
        # One class teaches nothing but the prior.
        varies = ((y > 0) * w).any(0) & ((y == 0) * w).any(0)
        solver = torch.optim.LBFGS(
            [weight.requires_grad_(), bias.requires_grad_()],
            max_iter=100,
            tolerance_grad=1e-5 * len(prior) ** -0.5,
            tolerance_change=1e-6,
            history_size=10,
            line_search_fn="strong_wolfe",
        )

        def objective() -> Tensor:
            solver.zero_grad()
            # The bias goes with centred rows, and moves at the weights' pace.
            outputs = (x @ weight.flatten(0, 1).T).view(-1, *prior.shape) - weight @ mean
            loss = cls.losses(outputs / length + bias, y, w * varies).mean() * len(prior)
            total = loss + weight.square().sum() / (2 * C * len(x))
            total.backward()
            return total.detach()

        with torch.enable_grad():
            solver.step(objective)
        slope = weight.detach() / length
        return cls(slope, torch.where(varies[:, None], bias.detach() - slope @ mean, prior), C)

    @staticmethod
    def prior(values: np.ndarray, weights: np.ndarray) -> Tensor:
        """Return the classes' log frequencies, smoothed by half a sample of each."""
        n_classes = max(values.max() + 1, 2)
        tasks = zip(values.T, weights.T, strict=True)
        logs = torch.tensor(np.log([np.bincount(y, w, n_classes) + 0.5 for y, w in tasks])).float()
        return logs.diff() if n_classes == 2 else logs - logs.mean(1, keepdim=True)

    @staticmethod
    def losses(outputs: Tensor, values: Tensor, weights: Tensor) -> Tensor:
        """Return cross-entropies; see `Head.losses`."""
        if outputs.shape[2] == 1:
            return (F.softplus(outputs[..., 0] * (1 - 2 * values)) * weights).mean(1)
        return F.cross_entropy(outputs[:, 0], values[:, 0], reduction="none") * weights[:, 0]


class RidgeHead(Head):
    """Least squares on each standardised target."""

    C_GRID = tuple(4.0**power for power in range(-3, 6))
    DEFAULT_C = 4.0

    @classmethod
    def fit(
        cls,
        rows: np.ndarray,
        values: np.ndarray,
        weights: np.ndarray,
        C: float,
        start: Self | None = None,
    ) -> Self:
        """Solve once for all targets with the same gaps; see `Head.fit`."""
        weight, bias = np.zeros((values.shape[1], rows.shape[1])), np.zeros(values.shape[1])
        for w in np.unique(weights, axis=1).T:
            tasks, known = (w == weights.T).all(axis=1), w > 0
            ridge = Ridge(spread(rows) ** 2 / C, copy_X=False)
            ridge.fit(rows[known].astype(np.float64), values[known][:, tasks], w[known])
            weight[tasks], bias[tasks] = ridge.coef_, ridge.intercept_
        return cls(torch.tensor(weight[:, None]).float(), torch.tensor(bias[:, None]).float(), C)

    @staticmethod
    def prior(values: np.ndarray, weights: np.ndarray) -> Tensor:
        """Return zeros, since the targets are standardised."""
        return torch.zeros(values.shape[1], 1)

    @staticmethod
    def losses(outputs: Tensor, values: Tensor, weights: Tensor) -> Tensor:
        """Return squared errors; see `Head.losses`."""
        return ((outputs[..., 0] - values).square() * weights).mean(1)


def spread(rows: np.ndarray) -> float:
    """Return the root of the total variance, from a part of many rows."""
    return float(np.sqrt(rows[:: len(rows) // 4096 + 1].var(axis=0).sum())) + 1e-6
