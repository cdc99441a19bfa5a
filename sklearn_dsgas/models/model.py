"""Everything that a fit learns, and its use on new samples."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.graphs import split_by_size
from sklearn_dsgas.levels import GraphStore, NodeStore
from sklearn_dsgas.nn import Batch, HopMixture, SuperNetwork, Whitening
from sklearn_dsgas.objectives.counts import subtree_counts
from sklearn_dsgas.objectives.neighbours import narrowed
from sklearn_dsgas.objectives.scoring import SCORE_SAMPLES, loo_kernel_r2
from sklearn_dsgas.search import Router
from sklearn_dsgas.spaces import Architecture

CPU_PASS = 40_000
"""Nodes plus edges in one forward pass on a CPU: what stays in its cache."""
GPU_PASS = 2**25
"""The same times the width of all factors' states, on a GPU: at most about 1.5 GB."""


class Model(nn.Module):
    """The network with its router. Called on a `Batch`, it returns rows with gradients.

    Parameters
    ----------
    network : SuperNetwork
    design : Architecture or None
        The architecture that the network was narrowed to.
    settings : dict
        The estimator's settings that the space has values for, as they were chosen.

    Attributes
    ----------
    width : int
        The number of output columns of one factor.
    """

    AUTO_STEPS = 150
    """The steps that ``max_epochs="auto"`` aims for."""

    def __init__(
        self, network: SuperNetwork, design: Architecture | None, settings: dict[str, Any]
    ) -> None:
        super().__init__()
        self.network, self.width = network, network.readout.width
        self.design, self.settings = design, settings
        self.router = Router(network.k, self.width, sum(map(len, network.slots.values())))

    def finish(self, store: Any, index: np.ndarray) -> None:
        """Learn what is left to learn from some samples, once the network is frozen."""
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        """Return the mixtures, for an epoch's record."""
        return {"mixture": {slot: m.tolist() for slot, m in self.network.mixture().items()}}

    @torch.no_grad()
    def score(self, batch: Batch) -> float:
        """Return how well the rows explain label-free facts about the batch's samples."""
        targets = self._score_targets(batch, torch.Generator(batch.graph.device).manual_seed(0))
        rows, targets = (x[batch.samples][:SCORE_SAMPLES] for x in (self(batch), targets))
        return loo_kernel_r2(rows.cpu(), targets.cpu())

    def _score_targets(self, batch: Batch, generator: torch.Generator) -> Tensor:
        raise NotImplementedError


class GraphModel(Model):
    """Embeds graphs."""

    def __init__(self, network: SuperNetwork, *design: Any) -> None:
        super().__init__(network, *design)
        self.whitening = Whitening(network.k, self.width)

    def forward(self, batch: Batch) -> Tensor:
        """Return rows of shape (n_graphs, k * width)."""
        return self.whitening(self.network(batch))

    def finish(self, store: GraphStore, index: np.ndarray) -> None:
        """Learn the scaling of the output."""
        self.whitening.fit(self._embed(store, index))

    def rows(self, store: GraphStore) -> Tensor:
        """Return the output, of shape (n_graphs, k * width)."""
        return self.whitening(self._embed(store, np.arange(len(store))))

    @torch.no_grad()
    def proba(self, store: GraphStore) -> Tensor:
        """Return p(k | G), of shape (n_graphs, k)."""
        return self.router(self._embed(store, np.arange(len(store))), self.network.mixture())

    @torch.no_grad()
    def _embed(self, store: GraphStore, index: np.ndarray) -> Tensor:
        mixture = self.network.mixture()
        on_gpu = GPU_PASS // (self.network.k * self.network.blueprint.hidden_size)
        runs = split_by_size(store.sizes[index], CPU_PASS if store.device.type == "cpu" else on_gpu)
        return torch.cat([self.network(store.batch(index[run]), mixture) for run in runs], dim=1)

    def _score_targets(self, batch: Batch, generator: torch.Generator) -> Tensor:
        return subtree_counts(batch, 3, generator)


class NodeModel(Model):
    """Embeds nodes exactly: layer by layer over the whole graph, a block at a time."""

    AUTO_STEPS = 40
    LEARNED_SCALE = 0.35
    """The length of a factor's learnt columns, beside 1 for its smoothed features."""

    trust: Tensor

    def __init__(self, network: SuperNetwork, *design: Any) -> None:
        super().__init__(network, *design)
        self.wide = isinstance(network.input, HopMixture) and network.input.is_chosen
        self.width += network.blueprint.layout.nearest.width if self.wide else 0
        self.register_buffer("trust", torch.ones(()))

    def forward(self, batch: Batch) -> Tensor:
        """Return rows of shape (n_nodes, k * width)."""
        return self._output(batch, self.network(batch))

    def finish(self, store: NodeStore, index: np.ndarray) -> None:
        """Weigh the learnt columns, which come from the edges, as the edges deserve."""
        self.trust.fill_(store.neighbour_weight)

    @torch.no_grad()
    def rows(self, store: NodeStore) -> Iterator[Tensor]:
        """Yield the output, in parts of shape (n_block_nodes, k * width)."""
        yield from (self._output(block, z) for block, z in self._embed(store))

    @torch.no_grad()
    def proba(self, store: NodeStore) -> Iterator[Tensor]:
        """Yield p(k | node), in parts of shape (n_block_nodes, k)."""
        yield from (self.router(z, self.network.mixture()) for _, z in self._embed(store))

    def _output(self, batch: Batch, z: Tensor) -> Tensor:
        z = F.normalize(z, dim=-1, eps=1e-2)
        if self.wide:
            smoothed = cast(HopMixture, self.network.input).mix(batch, self.network.mixture())
            z = torch.cat([smoothed, self.LEARNED_SCALE * self.trust * z], dim=-1)
        return z.transpose(0, 1).flatten(1)

    def _embed(self, store: NodeStore) -> Iterator[tuple[Batch, Tensor]]:
        network, mixture = self.network, self.network.mixture()
        states = [torch.cat([network.start(block, mixture) for block in store.blocks()], dim=1)]
        for stage in network.layers:
            x = states[-1].new_empty(network.k, *states[-1].shape[1:])
            for block in store.blocks():
                x[:, block.rows] = stage.convolve(states[-1], block, mixture)
            states = states if stage.has_skips else []
            states.append(stage.activate(x, states, store.without_edges(), mixture))
            del x
        for block in store.blocks():
            yield block, network.end([states[-1][:, block.rows]], block, mixture)

    def _score_targets(self, batch: Batch, generator: torch.Generator) -> Tensor:
        own = narrowed(batch.inputs[batch.layout.nearest.name], generator)
        around = batch.adjacency.multiply(batch.weight, own)
        return torch.cat([F.normalize(x[0], dim=-1) for x in (own, around)], dim=-1)
