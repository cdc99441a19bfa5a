"""From rows to outputs: a linear model, a kernel model or their average, as validation decides."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import cholesky, solve_triangular
from sklearn.metrics.pairwise import rbf_kernel
from torch import Tensor

from sklearn_dsgas.objectives.head import Head
from sklearn_dsgas.objectives.targets import Targets

MAX_ANCHORS = 4096
"""The kernel compares a row with at most so many labelled ones: the Nyström method."""
BANDWIDTH = 0.5
"""Over the rows' total variance; a default ``SVC()`` has 1."""
JITTER = 1e-3
"""Keeps the anchors' kernel matrix regular, also where two of them are equal."""
KERNEL_SHARES = {"linear": 0.0, "average": 0.5, "kernel": 1.0}


@dataclass(frozen=True, eq=False)
class Kernel:
    """The outputs ``exp(-gamma * squared distances to the anchors) @ coef.T``.

    Attributes
    ----------
    anchors : ndarray of shape (n_anchors, width)
    gamma : float
    coef : ndarray of shape (n_outputs, n_anchors)
    """

    anchors: np.ndarray
    gamma: float
    coef: np.ndarray


class LastLayer(NamedTuple):
    """The outputs are ``rows @ coef.T + intercept``, plus those of the kernel if there is one."""

    kind: str
    coef: np.ndarray
    intercept: np.ndarray
    kernel: Kernel | None


def choose_head(rows: np.ndarray, targets: Targets, n_train: int) -> tuple[Head, float]:
    """Return the head for the first `n_train` rows that does best on the rest, and its C."""
    heads = {C: _fit(rows[:n_train], targets, C) for C in targets.HEAD.C_GRID}
    best = min(heads, key=lambda C: _validation_loss(heads[C], rows, targets, n_train))
    return heads[best], best


def fit_last_layer(rows: np.ndarray, targets: Targets, n_train: int, C: float) -> LastLayer:
    """Choose the kind on the rows after `n_train`, and fit it on all; `C` is the linear one's."""
    if n_train == len(rows):
        return LastLayer("linear", *targets.coefficients(_fit(rows, targets, C)), None)
    anchors = rows[np.linspace(0, len(rows) - 1, min(len(rows), MAX_ANCHORS), dtype=int)]
    gamma = BANDWIDTH / (float(rows.var(axis=0).sum()) + 1e-6)
    root = cholesky(rbf_kernel(anchors.astype(float), gamma=gamma) + JITTER * np.eye(len(anchors)))
    inverse_root = solve_triangular(root, np.eye(len(root)))
    features = rbf_kernel(rows, anchors, gamma) @ inverse_root.astype(np.float32)

    on_features, kernel_C = choose_head(features, targets, n_train)
    blend = partial(_fit(rows[:n_train], targets, C).beside, on_features)
    both = np.hstack([rows[n_train:], features[n_train:]])
    losses = {
        kind: _validation_loss(blend(share), both, targets, n_train)
        for kind, share in KERNEL_SHARES.items()
    }
    kind, head = min(losses, key=losses.__getitem__), _fit(rows, targets, C)
    if kind == "linear":
        return LastLayer(kind, *targets.coefficients(head), None)
    head = head.beside(_fit(features, targets, kernel_C), KERNEL_SHARES[kind])
    coef, intercept = targets.coefficients(head)
    linear, dual = np.hsplit(coef, [rows.shape[1]])
    return LastLayer(kind, linear, intercept, Kernel(anchors, gamma, dual @ inverse_root.T))


def on_device(
    coef: np.ndarray, kernel: Kernel | None, device: torch.device
) -> Callable[[Tensor], Tensor]:
    """Return the map from rows to outputs, but for the intercept."""
    put = partial(torch.tensor, dtype=torch.float32, device=device)
    if kernel is None:
        return partial(torch.matmul, other=put(coef.T))
    weight, anchors, dual = put(coef.T), put(kernel.anchors), put(kernel.coef.T)
    return lambda rows: (
        rows @ weight + (-kernel.gamma * torch.cdist(rows, anchors) ** 2).exp() @ dual
    )


def _fit(rows: np.ndarray, targets: Targets, C: float) -> Head:
    """Fit a head on the first so many targets."""
    return targets.HEAD.fit(rows, targets.values[: len(rows)], targets.weights[: len(rows)], C)


def _validation_loss(head: Head, rows: np.ndarray, targets: Targets, n_train: int) -> float:
    """Return the loss on the targets after `n_train`, whose rows come last in `rows`."""
    parts = (
        rows[n_train - len(targets.values) :],
        targets.values[n_train:],
        targets.weights[n_train:],
    )
    return head.loss(*map(torch.tensor, parts)).item()
