"""PAS's node poolings (Wei et al. 2021), as masks: shapes stay fixed, and factors differ."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.mixing import Mixture, by_name, mix
from sklearn_dsgas.nn.pooling import nodes_at
from sklearn_dsgas.spaces import Slot

KEPT_SHARE, HOPS = 0.5, 3
TIE = 1e-4
"""Scores this close are equal; sums in another order differ by less."""


class Scored(NamedTuple):
    """Scores of shape (k, n_nodes), and the states that the nodes have if they are kept."""

    scores: Tensor
    states: Tensor


class Scorer(nn.Module, ABC):
    """Scores the nodes. A state is scaled by tanh of its score, which so gets a gradient."""

    def forward(self, h: Tensor, batch: Batch) -> Scored:
        """Score states of shape (k, n_nodes, d)."""
        scores = self.scores(h, batch)
        return Scored(scores[..., 0], h * scores.tanh())

    @abstractmethod
    def scores(self, h: Tensor, batch: Batch) -> Tensor:
        """Return shape (k, n_nodes, 1)."""


class Projection(Scorer):
    r""":math:`h_i^T p / \|p\|` (Gao and Ji 2019)."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.direction = nn.Parameter(torch.randn(d, 1) / d**0.5)

    def scores(self, h: Tensor, batch: Batch) -> Tensor:
        """Return shape (k, n_nodes, 1)."""
        return h @ F.normalize(self.direction, dim=0)


class Perceptron(Scorer):
    r""":math:`\mathrm{MLP}(h_i)`."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(d, d), nn.ReLU(), nn.Linear(d, 1))

    def scores(self, h: Tensor, batch: Batch) -> Tensor:
        """Return shape (k, n_nodes, 1)."""
        return self.layers(h)


class SelfAttention(Scorer):
    """A GraphConv with one channel (Lee et al. 2019)."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.root, self.neighbours = nn.Linear(d, 1), nn.Linear(d, 1, bias=False)

    def scores(self, h: Tensor, batch: Batch) -> Tensor:
        """Return shape (k, n_nodes, 1)."""
        return self.root(h) + batch.adjacency.multiply(batch.weight, self.neighbours(h))


class Gap(Scorer):
    r""":math:`\frac{1}{2} w^T \sum_j a_{ji} (h_i - h_j)^2`, with the square multiplied out."""

    def __init__(self, d: int) -> None:
        super().__init__()
        self.out = nn.Linear(d, 1, bias=False)

    def scores(self, h: Tensor, batch: Batch) -> Tensor:
        """Return shape (k, n_nodes, 1)."""
        squares = self.out(h.square())
        around, sums = (batch.adjacency.multiply(batch.weight, x) for x in (squares, h))
        return (batch.degree[..., None] * squares + around) / 2 - self.out(h * sums)


class Hops(Scorer):
    r""":math:`\sum_{t=1}^3 \hat{A}^t 1`, with GCN's adjacency: the walks that reach a node."""

    def __init__(self, d: int) -> None:
        super().__init__()

    def scores(self, h: Tensor, batch: Batch) -> Tensor:
        """Return shape (k, n_nodes, 1)."""
        walks = [torch.ones_like(h[..., :1])]
        for _ in range(HOPS):
            walks.append(batch.adjacency.multiply(batch.symmetric_weight, walks[-1]))
        return torch.stack(walks[1:]).sum(0)


class Clusters(nn.Module):
    """ASAP (Ranjan et al. 2020): a node stands for its neighbourhood, weighed by attention.

    The edges among the kept nodes stay as they are. ASAP adds some, which a mask can't.
    """

    def __init__(self, d: int) -> None:
        super().__init__()
        self.query, self.key = nn.Linear(d, 1), nn.Linear(d, 1, bias=False)
        self.fitness = nn.Linear(d, 3)

    def forward(self, h: Tensor, batch: Batch) -> Scored:
        """Score states of shape (k, n_nodes, d), none of which is negative."""
        members, adjacency = (batch.looped_weight > 0).to(h.dtype), batch.adjacency
        top = batch.incidence[1].maximum(members, h.index_select(1, batch.source))
        attention = self.query(top)[:, batch.target, 0] + self.key(h)[:, batch.source, 0]
        h = adjacency.multiply(adjacency.softmax(F.leaky_relu(attention, 0.2), members), h)
        theirs, ours, root = self.fitness(h).unbind(2)
        differences = theirs[:, batch.source] - ours[:, batch.target]
        scores = root + adjacency.row_sum(members * differences)
        return Scored(scores, h * scores.sigmoid()[..., None])


SCORERS = {
    "topk": Projection,
    "mlp": Perceptron,
    "sag": SelfAttention,
    "gap": Gap,
    "hops": Hops,
    "asap": Clusters,
}


class Coarsening(nn.Module):
    """A mixture of node poolings: of their states, and of the edges that each leaves."""

    share: Tensor

    def __init__(self, slot: Slot, d: int) -> None:
        super().__init__()
        self.slot = slot
        self.scorers = by_name((o for o in slot.options if o != "none"), lambda o: SCORERS[o](d))
        self.register_buffer("share", torch.tensor(KEPT_SHARE))

    def forward(self, h: Tensor, batch: Batch, mixture: Mixture) -> tuple[Tensor, Batch]:
        """Return states of shape (k, n_nodes, d), and the batch as each factor now sees it."""
        used, states, masks = mixture.used(self.slot.name), [], []
        for name in (self.slot.options[i] for i in used):
            state, mask = h, batch.present.expand(len(h), -1)
            if name != "none":
                scores, state = self.scorers[f"option_{name}"](h, batch)
                mask = mask * is_top(scores.detach(), batch, self.share)
            states.append(state * mask[..., None])
            masks.append(mask)
        alpha = torch.stack([mixture[self.slot.name][:, i] for i in used], dim=1)
        edges = mix(alpha.detach(), (m[:, batch.source] * m[:, batch.target] for m in masks))
        present = (mix(alpha.detach(), masks) > 0).to(h.dtype)
        return mix(alpha, states), replace(batch, present=present, weight=batch.weight * edges)


def is_top(scores: Tensor, batch: Batch, share: Tensor) -> Tensor:
    """Mark a share of each graph's nodes. All that tie stay, so their order plays no part."""
    last = (batch.graph_size * share).ceil().long()[..., None] - 1
    least = scores.flatten()[nodes_at(last.clamp(min=0), scores, batch)][:, batch.graph, 0]
    return scores >= least - TIE * (1 + least.abs())
