"""Comparing models on the validation part."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sklearn_dsgas.objectives.targets import Targets

SCALES = np.geomspace(1 / 8, 2, 17).tolist()
SHARES = [1 - part**2 for part in np.linspace(0, 1, 11).tolist()]


class Calibration(NamedTuple):
    """Outputs become ``scale * outputs + offset``."""

    scale: float
    offset: Tensor

    def __call__(self, outputs: Tensor) -> Tensor:
        """Return the calibrated outputs."""
        return self.scale * outputs + self.offset


def calibrate(outputs: Tensor, targets: Targets, prior: Tensor) -> Calibration:
    """Return the scaling of a network's outputs with the lowest loss (Guo et al. 2017).

    Without it, a network that ranks well but is too sure of itself would lose every comparison.
    Such a network's mean logit for a rare class is far too low, so the mean may also move toward
    `prior`, the best constant outputs.
    """
    mean = outputs.mean(0)
    options = (Calibration(s, mean.lerp(prior, t) - s * mean) for s in SCALES for t in SHARES)
    return min(options, key=lambda option: losses(option(outputs), targets).mean())


def losses(outputs: Tensor, targets: Targets) -> np.ndarray:
    """Return each sample's loss, from outputs of shape (n, n_tasks, n_outputs)."""
    values, weights = torch.tensor(targets.values), torch.tensor(targets.weights)
    return np.nan_to_num(targets.HEAD.losses(outputs, values, weights).numpy(), nan=1e30)


def lead(candidate: np.ndarray, rival: np.ndarray) -> float:
    """Return by how many standard errors a model's losses are below another's."""
    gain = rival - candidate
    error = gain.std(ddof=1) / len(gain) ** 0.5 if len(gain) > 1 else np.inf
    return float(gain.mean() / (error + 1e-12))


def choose[K](candidates: Mapping[K, np.ndarray], usual: K) -> K:
    """Return the model with the lowest losses; or the usual one, unless that is clearly worse."""
    best = min(candidates, key=lambda name: candidates[name].mean())
    return best if lead(candidates[best], candidates[usual]) > 1 else usual
