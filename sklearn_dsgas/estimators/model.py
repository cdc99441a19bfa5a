"""Everything that a fit learns, and its use on new samples."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.graphs import cut
from sklearn_dsgas.nn import GraphStore, NodeStore, ReachMap, SuperNetwork, Whitening
from sklearn_dsgas.search import Router

CPU_PASS, GPU_PASS = 40_000, 2_000_000
"""Nodes plus edges in one forward pass: on a CPU, what stays in its cache."""


class Model(nn.Module):
    """The network with its router.

    Attributes
    ----------
    width : int
        The number of output columns of one factor.
    """

    def __init__(self, network: SuperNetwork) -> None:
        super().__init__()
        self.network, self.width = network, network.readout.width
        self.router = Router(network.k, self.width, sum(map(len, network.slots.values())))

    def finish(self, store: Any) -> None:
        """Learn what is left to learn from the samples once the network is frozen."""


class GraphModel(Model):
    """Embeds graphs."""

    def __init__(self, network: SuperNetwork) -> None:
        super().__init__(network)
        self.whitening = Whitening(network.k, self.width)

    def finish(self, store: GraphStore) -> None:
        """Learn the scaling of the output."""
        self.whitening.fit(self._embed(store))

    def rows(self, store: GraphStore) -> Tensor:
        """Return the output, of shape (n_graphs, k * width)."""
        return self.whitening(self._embed(store))

    @torch.no_grad()
    def proba(self, store: GraphStore) -> Tensor:
        """Return p(k | G), of shape (n_graphs, k)."""
        return self.router(self._embed(store), self.network.mixture())

    @torch.no_grad()
    def _embed(self, store: GraphStore) -> Tensor:
        mixture, index = self.network.mixture(), np.arange(len(store))
        runs = cut(store.sizes, CPU_PASS if store.device.type == "cpu" else GPU_PASS)
        return torch.cat([self.network(store.batch(index[run]), mixture) for run in runs], dim=1)


class NodeModel(Model):
    """Embeds nodes exactly: layer by layer over the whole graph, a block at a time."""

    LEARNT = 0.5
    """The length of a factor's learnt columns, beside 1 for its smoothed features."""

    def __init__(self, network: SuperNetwork) -> None:
        super().__init__(network)
        self.wide = isinstance(network.input, ReachMap) and not network.readout.shared_input
        self.width += network.layout["widths"]["own"] if self.wide else 0

    @torch.no_grad()
    def rows(self, store: NodeStore, trust: float) -> Iterator[Tensor]:
        """Yield the output, in parts of shape (n_block_nodes, k * width)."""
        network, mixture = self.network, self.network.mixture()
        for block, z in self._embed(store):
            z = F.normalize(z, dim=-1, eps=1e-2)
            if self.wide:
                z = torch.cat([network.input.mix(block, mixture), self.LEARNT * trust * z], dim=-1)
            yield z.transpose(0, 1).flatten(1)

    @torch.no_grad()
    def proba(self, store: NodeStore, trust: float) -> Iterator[Tensor]:
        """Yield p(k | node), in parts of shape (n_block_nodes, k)."""
        for _, z in self._embed(store):
            yield self.router(z, self.network.mixture())

    def _embed(self, store: NodeStore) -> Iterator[tuple[Any, Tensor]]:
        network, mixture = self.network, self.network.mixture()
        h = torch.cat([network.input(block, mixture) for block in store.blocks()], dim=1)
        for slot in network.layers:
            out = h.new_empty(network.k, *h.shape[1:])
            for block in store.blocks():
                out[:, block.rows] = network.step(slot, h, block, mixture)
            h = out
        for block in store.blocks():
            yield block, network.standardise(network.readout([h[:, block.rows]], block, mixture))
