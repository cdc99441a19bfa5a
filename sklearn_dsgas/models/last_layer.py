"""From rows to outputs: a linear model, a kernel model or their average, as validation decides."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from sklearn.metrics.pairwise import rbf_kernel
from torch import Tensor

from sklearn_dsgas.objectives.head import Head, spread
from sklearn_dsgas.objectives.targets import Targets
from sklearn_dsgas.objectives.validation import choose, lead, losses

MAX_ANCHORS = 4096
"""The kernel compares a row with at most so many labelled ones: the Nyström method."""
KERNEL_ROWS = 512
"""So many rows meet the anchors at a time, which keeps their distances in the cache."""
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
    """The outputs are ``rows @ coef.T + intercept``, plus those of the kernel if there is one.

    `held_out` has the outputs on the validation part from before the refit on all labels.
    """

    kind: str
    coef: np.ndarray
    intercept: np.ndarray
    kernel: Kernel | None
    held_out: Tensor


def fit_last_layer(rows: np.ndarray, targets: Targets, n_train: int) -> LastLayer:
    """Choose the kind and the penalties on the rows after `n_train`, and fit on all."""
    refit = partial(targets.HEAD.fit, values=targets.values, weights=targets.weights)
    if n_train == len(rows):
        head = refit(rows, C=targets.HEAD.DEFAULT_C)
        return LastLayer("linear", *_coefficients(head, 1.0), None, head(rows[:0]))
    anchors = rows[np.linspace(0, len(rows) - 1, min(len(rows), MAX_ANCHORS), dtype=int)]
    gamma = BANDWIDTH / spread(rows) ** 2
    features, root = _kernel_features(rows, anchors, gamma)
    linear, curved = (_choose_penalty(x, targets, n_train) for x in (rows, features))
    ends = linear(rows[n_train:]), curved(features[n_train:])
    outputs = {kind: torch.lerp(*ends, share) for kind, share in KERNEL_SHARES.items()}
    kind = choose({kind: losses(o, targets[n_train:]) for kind, o in outputs.items()}, "average")

    share, kernel = KERNEL_SHARES[kind], None
    linear = refit(rows, C=linear.C, start=linear) if share < 1 else linear
    coef, intercept = _coefficients(linear, 1 - share)
    if share:
        dual, offset = _coefficients(refit(features, C=curved.C, start=curved), share)
        dual = torch.linalg.solve_triangular(root, torch.tensor(dual).double().T, upper=True)
        kernel, intercept = Kernel(anchors, gamma, dual.T.numpy()), intercept + offset
    return LastLayer(kind, coef, intercept, kernel, outputs[kind])


def on_device(
    coef: np.ndarray, kernel: Kernel | None, device: torch.device
) -> Callable[[Tensor], Tensor]:
    """Return the map from rows to outputs, but for the intercept."""
    put = partial(torch.tensor, dtype=torch.float32, device=device)
    if kernel is None:
        return partial(torch.matmul, other=put(coef.T))
    weight, anchors, dual = put(coef.T), put(kernel.anchors), put(kernel.coef.T)
    squares = anchors.square().sum(1)

    def outputs(rows: Tensor) -> Tensor:
        distances = torch.addmm(squares, rows, anchors.T, alpha=-2)
        distances += rows.square().sum(1, True)
        return rows @ weight + distances.mul_(-kernel.gamma).exp_() @ dual

    return lambda rows: torch.cat([outputs(part) for part in rows.split(KERNEL_ROWS)])


def _kernel_features(
    rows: np.ndarray, anchors: np.ndarray, gamma: float
) -> tuple[np.ndarray, Tensor]:
    """Return features whose products are the kernel, and the Cholesky root that makes them."""
    among = torch.from_numpy(rbf_kernel(anchors.astype(float), gamma=gamma))
    among.diagonal().add_(JITTER)
    root = torch.linalg.cholesky(among, upper=True)
    features, single = torch.empty(len(rows), len(anchors)), root.float()
    for out, part in zip(features.split(4096), torch.from_numpy(rows).split(4096), strict=True):
        kernel = torch.cdist(part, torch.from_numpy(anchors)).square_().mul_(-gamma).exp_()
        out.copy_(torch.linalg.solve_triangular(single, kernel, upper=True, left=False))
    return features.numpy(), root


def _choose_penalty(rows: np.ndarray, targets: Targets, n_train: int) -> Head:
    """Walk from the default C, for as long as that helps the validation part."""
    kind, train, held_out = targets.HEAD, targets[:n_train], targets[n_train:]
    fit = partial(kind.fit, rows[:n_train], train.values, train.weights)
    usual = best = fit(kind.DEFAULT_C)
    first = least = losses(usual(rows[n_train:]), held_out)
    middle = kind.C_GRID.index(kind.DEFAULT_C)
    for path in (kind.C_GRID[:middle][::-1], kind.C_GRID[middle + 1 :]):
        for C in path if best is usual else ():
            head = fit(C, best)
            if (own := losses(head(rows[n_train:]), held_out)).mean() >= least.mean():
                break
            best, least = head, own
    return best if lead(least, first) > 1 else usual


def _coefficients(head: Head, share: float) -> tuple[np.ndarray, np.ndarray]:
    return share * head.weight.flatten(0, 1).numpy(), share * head.bias.flatten().double().numpy()
