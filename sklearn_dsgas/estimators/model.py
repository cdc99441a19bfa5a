"""Everything that a fit learns, and its use on new samples."""

import numpy as np
import torch
from torch import Tensor, nn

from sklearn_dsgas.graphs import cut
from sklearn_dsgas.nn import GraphStore, SuperNetwork, Whitening
from sklearn_dsgas.search import Router

PASS_SIZES = {"cpu": 40_000}
"""Nodes plus edges in one forward pass: on a CPU, what stays in its cache."""
LARGE_PASS = 2_000_000


class Model(nn.Module):
    """The network with its router and the scaling of its output."""

    def __init__(self, network: SuperNetwork) -> None:
        super().__init__()
        k, width = network.k, network.readout.width
        self.network = network
        self.router = Router(k, width, sum(map(len, network.slots.values())))
        self.whitening = Whitening(k, width)

    @torch.no_grad()
    def embed(self, store: GraphStore) -> Tensor:
        """Return the factors' embeddings of all samples, of shape (k, n_samples, width)."""
        mixture, index = self.network.mixture(), np.arange(len(store))
        runs = cut(store.sizes, PASS_SIZES.get(store.device.type, LARGE_PASS))
        return torch.cat([self.network(store.batch(index[run]), mixture) for run in runs], dim=1)

    def rows(self, store: GraphStore) -> Tensor:
        """Return the output, of shape (n_samples, k * width)."""
        return self.whitening(self.embed(store))

    @torch.no_grad()
    def proba(self, store: GraphStore) -> Tensor:
        """Return p(k | G), of shape (n_samples, k)."""
        return self.router(self.embed(store), self.network.mixture())
