"""A fitted transformer as a part of a PyTorch program."""

from typing import Any, Self

import numpy as np
from torch import Tensor, nn

from sklearn_dsgas.graphs import is_graph, read
from sklearn_dsgas.graphs.formats.selection import Selection
from sklearn_dsgas.levels import GraphStore, NodeStore
from sklearn_dsgas.models.model import Model, NodeModel


class Embedder(nn.Module):
    """Takes a PyG ``Batch`` or ``Data``, and returns the rows that ``transform`` would.

    Gradients reach the weights and the mixtures, but not the input, whose features are
    prepared on the CPU. The normalisation statistics stay frozen, also in ``train()``.
    """

    def __init__(self, encoder: Any, model: Model) -> None:
        super().__init__()
        self.encoder, self.model = encoder, model

    def forward(self, data: Any) -> Tensor:
        """Return one row for each graph or each node, of shape (n_samples, k * width)."""
        like = next(self.parameters())
        selection = Selection(nodes_are_samples=isinstance(self.model, NodeModel))
        encoded = self.encoder.transform(read([data] if is_graph(data) else data, selection))
        encoded.notes.warn()
        if not isinstance(self.model, NodeModel):
            store = GraphStore(encoded, like.device, like.dtype)
            return self.model(store.batch(np.arange(len(store))))
        [block] = NodeStore(encoded, like.device, dtype=like.dtype).blocks(1)
        return self.model(block)

    def train(self, mode: bool = True) -> Self:
        """Set the mode of this module alone."""
        self.training = mode
        return self
