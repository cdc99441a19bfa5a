"""A label-free measure of embeddings, comparable across their widths."""

import torch
from torch import Tensor
from torch.nn import functional as F

from sklearn_dsgas.features import Content
from sklearn_dsgas.levels import LevelName
from sklearn_dsgas.nn import Batch, Model
from sklearn_dsgas.objectives.counts import cell_counts
from sklearn_dsgas.objectives.neighbours import narrowed

RIDGE = 0.3
SCORE_SAMPLES, SCORE_SIZE = 1000, 1_000_000
"""A score is taken on at most so many samples, nodes plus edges."""


@torch.no_grad()
def label_free_score(model: Model, batch: Batch, level: LevelName) -> float:
    """Return how well a model's rows predict what can be computed of the batch's samples."""
    # A GPU's generator would draw other targets from the same seed.
    targets = _TARGETS[level](batch, torch.Generator().manual_seed(0))
    rows, targets = (x[batch.samples][:SCORE_SAMPLES] for x in (model(batch), targets))
    return loo_kernel_r2(rows.cpu(), targets.cpu())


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


def _graph_targets(batch: Batch, generator: torch.Generator) -> Tensor:
    """Return a propagation kernel's counts of the attributes, or of degrees; no row holds them."""
    given = [batch.inputs[group.name] for group in batch.layout.holding(Content.ATTRIBUTES)]
    inputs = given or [batch.degree.log1p()[:, None]]
    return cell_counts(batch, inputs, batch.weight.new_ones(1, len(inputs)), 3, generator)[0]


def _node_targets(batch: Batch, generator: torch.Generator) -> Tensor:
    own = narrowed(batch.inputs[batch.layout.nearest.name], generator)
    around = batch.adjacency.multiply(batch.weight, own)
    return torch.cat([F.normalize(x[0], dim=-1) for x in (own, around)], dim=-1)


_TARGETS = {"graphs": _graph_targets, "nodes": _node_targets}
