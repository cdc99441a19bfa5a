"""What message passing is poor at: counts of subtrees, and of pairs of nodes by distance."""

import math
from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.features import Content
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.blueprint import Blueprint
from sklearn_dsgas.nn.features import project_all
from sklearn_dsgas.nn.hashing import refine_colours, signed_root
from sklearn_dsgas.nn.linear import small_weights
from sklearn_dsgas.nn.norm import FactorNorm

SUBTREES_A_COLUMN = 12
HEIGHT_DECAY = 0.5
"""What a subtree counts, beside one that is a level lower. Low ones recur more reliably."""
PAIR_SHIFT = -0.5
"""Leaves about a third of the nodes active in each channel, so that a product picks out pairs."""
_UNUSED = torch.iinfo(torch.long).max


def count_width(blueprint: Blueprint) -> int:
    """Return the number of columns that one factor's counts take."""
    return 2 * (blueprint.slots.n_layers + 1) * blueprint.hidden_size


def total_width(blueprint: Blueprint) -> int:
    """Return one factor's share of the sums, means and maxima of the atoms' chemistry."""
    groups = blueprint.layout.holding(Content.CHEMISTRY) if blueprint.counts else []
    return math.ceil(3 * sum(group.width for group in groups) / blueprint.k)


class SubtreeCounts(nn.Module):
    """Square roots of how often each rooted subtree occurs, as in the Weisfeiler-Lehman kernel.

    The subtrees are as tall as the network has layers. Only those that most graphs share are
    counted: one that no other graph has makes no two graphs alike, and would be noise in a
    short row. Each factor adds them up into its columns with signs and an order of its own.
    """

    known: Tensor
    order: Tensor
    signs: Tensor
    height_weights: Tensor

    def __init__(self, blueprint: Blueprint, n_factors: int) -> None:
        super().__init__()
        self.depth = blueprint.slots.n_layers
        shape = n_factors, count_width(blueprint), SUBTREES_A_COLUMN
        size = shape[1] * shape[2]
        self.register_buffer("known", torch.full((size,), _UNUSED))
        self.register_buffer("order", torch.rand(n_factors, size).argsort().view(shape))
        self.register_buffer("signs", torch.randn(shape).sign())
        self.register_buffer("height_weights", HEIGHT_DECAY ** torch.arange(self.depth + 1.0))

    def forward(self, batch: Batch) -> Tensor:
        """Return counts of shape (n_factors, n_graphs, width), each row with a mean square of 1."""
        hashes = self._hashes(batch)
        at = torch.searchsorted(self.known, hashes).clamp_(max=len(self.known) - 1)
        weights = (self.known[at] == hashes) * self.height_weights[:, None] * batch.present
        counts = weights.new_zeros(len(self.known) * batch.n_graphs)
        counts.scatter_add_(0, (at * batch.n_graphs + batch.graph).flatten(), weights.flatten())
        roots, signs = (
            counts.clamp_(min=1e-30).sqrt_().view(len(self.known), -1),
            self.signs.flatten(0, 1),
        )
        sums = F.embedding_bag(
            self.order.flatten(0, 1), roots, mode="sum", per_sample_weights=signs
        )
        rows = sums.view(len(self.order), -1, batch.n_graphs).mT
        return F.normalize(rows, dim=-1) * rows.shape[-1] ** 0.5

    def learn(self, batch: Batch) -> None:
        """Keep the subtrees that occur in most graphs, and in two at least."""
        subtrees, numbers = self._hashes(batch).unique(return_inverse=True)
        pairs = (numbers * batch.n_graphs + batch.graph).unique()
        n_graphs = (pairs // batch.n_graphs).bincount()
        top = n_graphs.argsort(descending=True, stable=True)[: len(self.known)]
        kept = subtrees[top[n_graphs[top] > 1]].sort().values
        self.known.fill_(_UNUSED)[: len(kept)] = kept

    def _hashes(self, batch: Batch) -> Tensor:
        colour = torch.zeros_like(batch.graph) if batch.colour is None else batch.colour
        return refine_colours(batch, colour, batch.edge_colour, self.depth)


class PairCounts(nn.Module):
    r""":math:`\sum_i a_i \odot (P^r b)_i`: how often two kinds of node are r hops apart.

    The kinds :math:`a` and :math:`b` are learned from the features, and :math:`P` is a step of a
    random walk, so the cost is linear in the edges, also round a hub. Each distance has
    ``hidden_size`` columns.
    """

    def __init__(self, blueprint: Blueprint, n_factors: int) -> None:
        super().__init__()
        layout, self.d = blueprint.layout, blueprint.hidden_size
        groups = (layout.nearest, *layout.holding(Content.CHEMISTRY))
        self.groups = {group.name: group.width for group in groups}
        self.floor = blueprint.constants.root_floor
        self.n_hops = count_width(blueprint) // self.d
        # Each distance pairs the channels differently, through a window that slides along `a`.
        widths = self.d + self.n_hops, self.d
        self.maps = nn.ParameterList(
            small_weights(n_factors, sum(self.groups.values()), w, self.d) for w in widths
        )
        eps = blueprint.constants.norm_eps
        self.norms = nn.ModuleList(
            FactorNorm(n_factors, w, eps=eps, shift=PAIR_SHIFT) for w in widths
        )

    def forward(self, batch: Batch) -> Tensor:
        """Return the counts' square roots, of shape (n_factors, n_graphs, width)."""
        groups, widths = [batch.inputs[name] for name in self.groups], [*self.groups.values()]
        a, b = (
            norm.rectify_(project_all(groups, w.split(widths, dim=1)), batch.present)
            for norm, w in zip(cast("Iterable[FactorNorm]", self.norms), self.maps, strict=True)
        )
        if batch.visible is not None:
            a, b = a * batch.visible[:, None], b * batch.visible[:, None]
        sums = []
        for hop in range(self.n_hops):
            b = batch.adjacency.multiply(batch.mean_weight, b)
            sums.append(batch.membership.multiply(batch.present, a[..., hop : hop + self.d] * b))
        return signed_root(torch.cat(sums, dim=-1), self.floor)


def learn_subtrees(module: nn.Module, batch: Batch) -> None:
    """Let any `SubtreeCounts` within a module choose what they count; once, before training."""
    for counts in module.modules():
        if isinstance(counts, SubtreeCounts):
            counts.learn(batch)


COUNTERS: dict[str, type[SubtreeCounts | PairCounts]] = {
    "subtrees": SubtreeCounts,
    "pairs": PairCounts,
}
