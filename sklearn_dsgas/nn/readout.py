"""From the node states of all layers to one embedding for each factor and sample."""

from collections import Counter
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.features import Content
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.blueprint import Blueprint
from sklearn_dsgas.nn.counts import COUNTERS, total_width
from sklearn_dsgas.nn.features import dense
from sklearn_dsgas.nn.hashing import signed_root
from sklearn_dsgas.nn.mixing import Mixture, by_name
from sklearn_dsgas.nn.pooling import Pooled, make_pooling
from sklearn_dsgas.nn.scales import Scales
from sklearn_dsgas.spaces import Kind, LayerStyle
from sklearn_dsgas.spaces.space import PLAIN_POOLINGS
from sklearn_dsgas.spaces.supervised import ALL_POOLINGS


class Readout(nn.Module):
    """The end of a network.

    Its ``forward(states, views, mixture)`` takes the input state and each layer's output, with the
    batch as each of them has it, and returns embeddings of shape (k, n_samples, width).

    Attributes
    ----------
    width : int
        The width of one factor's embedding.
    """

    width: int

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()


class SearchedReadout(Readout):
    """The paper's: a mixture of poolings after each layer, then a mixture of mergings."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        d, merging = blueprint.hidden_size, blueprint.slots.one(Kind.MERGING)
        poolings = blueprint.slots.of(Kind.POOLING)
        make = partial(make_pooling, d=d, sort_nodes=blueprint.constants.sort_nodes)
        self.width, self.mergings = d, merging.options
        self.slots = [slot.name for slot in poolings]
        self.poolings = nn.ModuleDict({slot.name: by_name(slot.options, make) for slot in poolings})
        self.concat = nn.Linear(len(poolings) * d, d) if "concat" in self.mergings else None
        self.scales = nn.ModuleDict({s.name: Scales(len(s.options)) for s in (*poolings, merging)})

    def forward(self, states: list[Tensor], views: list[Batch], mixture: Mixture) -> Tensor:
        """Return embeddings of shape (k, n_graphs, d)."""
        layers = []
        first = len(states) - len(self.slots)
        for h, batch, slot in zip(states[first:], views[first:], self.slots, strict=True):
            nodes, poolings = Pooled(h, batch), self.poolings[slot]
            layers.append(self.scales[slot]([p(nodes) for p in poolings.children()], mixture[slot]))
        merged = [self._merge(name, torch.stack(layers, dim=2)) for name in self.mergings]
        return self.scales[Kind.MERGING](merged, mixture[Kind.MERGING])

    def _merge(self, name: str, layers: Tensor) -> Tensor:
        if self.concat and name == "concat":
            return self.concat(layers.flatten(2))
        return getattr(layers, "amax" if name == "max" else name)(2)


class WideReadout(Readout):
    """Each factor's pooling of the input and of every layer, followed by its counts.

    A square root keeps frequent patterns and large graphs from drowning the rest. The factors also
    share out the sums, means and maxima of the atoms' chemistry: a molecule's logP and the like.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.n_totals = total_width(blueprint)
        self.width = 3 * (blueprint.slots.n_layers + 1) * blueprint.hidden_size + self.n_totals
        self.floor = blueprint.constants.root_floor
        self.is_rectified = blueprint.layers is LayerStyle.PER_FACTOR  # By the input map.
        self.poolings, self.chosen = blueprint.poolings, blueprint.counts
        factors = Counter(self.chosen)
        self.counts = nn.ModuleDict(
            {name: COUNTERS[name](blueprint, n) for name, n in factors.items()}
        )

    def forward(self, states: list[Tensor], views: list[Batch], mixture: Mixture) -> Tensor:
        """Return embeddings of shape (k, n_graphs, width)."""
        batch, first = views[0], states[0] if self.is_rectified else states[0].relu()
        layers = [Pooled(h, batch) for h in (first, *states[1:])]
        if not self.chosen:
            pooled = [part for nodes in layers for part in (nodes.mean, nodes.sum, nodes.max)]
            return signed_root(torch.cat(pooled, dim=-1), self.floor)
        z = signed_root(
            torch.cat([nodes.each(self.poolings) for nodes in layers], dim=-1), self.floor
        )
        counts = {name: iter(module(batch).unbind()) for name, module in self.counts.items()}
        counted = torch.stack([next(counts[name]) for name in self.chosen])
        totals = [self._totals(batch)] if self.n_totals else []
        return torch.cat([*totals, z, counted], dim=-1)

    def _totals(self, batch: Batch) -> Tensor:
        """Return shape (k, n_graphs, n_totals), with each feature's three totals side by side."""
        atoms, k = Pooled(dense(batch.inputs[Content.CHEMISTRY])[None], batch), len(self.chosen)
        totals = torch.stack([atoms.sum, atoms.mean, atoms.max], dim=3).view(batch.n_graphs, -1)
        totals = F.pad((totals / 8).asinh() * 8, (0, k * self.n_totals - totals.shape[1]))
        return totals.view(-1, k, self.n_totals).transpose(0, 1)


class PooledReadout(Readout):
    """The last layer's sum, mean and maximum side by side, or one of them."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        [chosen] = blueprint.slots[Kind.POOLING]
        self.poolings = PLAIN_POOLINGS if chosen == ALL_POOLINGS else (chosen,)
        self.width = len(self.poolings) * blueprint.hidden_size

    def forward(self, states: list[Tensor], views: list[Batch], mixture: Mixture) -> Tensor:
        """Return embeddings of shape (1, n_graphs, width)."""
        nodes = Pooled(states[-1], views[-1])
        return torch.cat([getattr(nodes, name) for name in self.poolings], dim=2)


class LastLayer(Readout):
    """Each node's state after the last layer."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.width = blueprint.hidden_size

    def forward(self, states: list[Tensor], views: list[Batch], mixture: Mixture) -> Tensor:
        """Return embeddings of shape (k, n_nodes, d)."""
        return states[-1]
