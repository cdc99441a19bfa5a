"""Each node's contribution to its graph's outputs."""

from dataclasses import replace

import numpy as np
import torch

from sklearn_dsgas.graphs import GraphsLike
from sklearn_dsgas.levels import GraphLevel, Part
from sklearn_dsgas.models.supervised import SupervisedModel
from sklearn_dsgas.nn import Batch


def explain(
    model: SupervisedModel, X: GraphsLike, baseline: np.ndarray, device: torch.device
) -> list[np.ndarray]:
    """Return an array of shape (n_nodes, n_outputs) for each graph.

    A node's slope says how the outputs change when it counts more in every pooling and count. Its
    contribution is that slope, shifted alike on all of the graph's nodes to give the right sum.
    """
    parts, shares = model.parts(device), []
    for batch in GraphLevel().batches(model.embedder.encoder, parts[0].network, X, device):
        outputs, slopes = _slopes(parts, batch)
        graphs = np.split(slopes, batch.graph_size.cumsum(0).long().tolist()[:-1])
        for own, total in zip(graphs, outputs + model.intercept - baseline, strict=True):
            shares.append(own + (total - own.sum(axis=0)) / len(own))
    return shares


@torch.inference_mode(False)
@torch.enable_grad()
def _slopes(parts: list[Part], batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Return the outputs, and their gradients by each node's presence."""
    batch = replace(batch, present=(present := batch.present.clone().requires_grad_()))
    outputs = torch.stack([head(network(batch), batch) for network, head in parts]).sum(0)
    slopes = [torch.autograd.grad(total, present, retain_graph=True)[0] for total in outputs.sum(0)]
    return outputs.numpy(force=True), torch.stack(slopes, dim=1).numpy(force=True).astype(float)
