"""From the node states of all layers to one embedding for each factor and sample."""

from functools import partial
from typing import ClassVar

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.mixing import Mixture, by_name
from sklearn_dsgas.nn.norm import FactorNorm, RowNorm
from sklearn_dsgas.nn.pooling import Pooled, make_pooling
from sklearn_dsgas.nn.scales import Scales
from sklearn_dsgas.spaces import Slots


class Readout(nn.Module):
    """The end of a network.

    Its ``forward(states, batch, mixture)`` takes the input state and each layer's output,
    and returns embeddings of shape (k, n_samples, width).

    Attributes
    ----------
    kinds : tuple of str
        The kinds of slot that this readout adds to the layers' own. Without ``"input"``, all
        factors start from one state, and so differ in their operations alone.
    norm : type of Module
        The normalisation after each layer (appendix D.2).
    width : int
    """

    kinds: ClassVar[tuple[str, ...]] = ("input",)
    norm: ClassVar[type[FactorNorm | RowNorm]] = FactorNorm
    width: int

    def __init__(self, slots: Slots, n_layers: int, d: int) -> None:
        super().__init__()


class SearchedReadout(Readout):
    """The paper's: a mixture of poolings after each layer, then a mixture of mergings."""

    kinds = ("pooling", "merging")

    def __init__(self, slots: Slots, n_layers: int, d: int) -> None:
        super().__init__(slots, n_layers, d)
        self.width, self.mergings = d, slots["merging"]
        self.poolings = nn.ModuleDict(
            {
                slot: by_name(options, partial(make_pooling, d=d))
                for slot, options in slots.items()
                if slot.startswith("pooling")
            }
        )
        self.concat = nn.Linear(n_layers * d, d) if "concat" in self.mergings else None
        self.scales = nn.ModuleDict({s: Scales(len(slots[s])) for s in (*self.poolings, "merging")})

    def forward(self, states: list[Tensor], batch: Batch, mixture: Mixture) -> Tensor:
        """Return embeddings of shape (k, n_graphs, d)."""
        layers = []
        for h, (slot, poolings) in zip(states[1:], self.poolings.items(), strict=True):
            nodes = Pooled(h, batch)
            layers.append(self.scales[slot]([p(nodes) for p in poolings.children()], mixture[slot]))
        merged = [self._merge(name, torch.stack(layers, dim=2)) for name in self.mergings]
        return self.scales["merging"](merged, mixture["merging"])

    def _merge(self, name: str, layers: Tensor) -> Tensor:
        if self.concat and name == "concat":
            return self.concat(layers.flatten(2))
        return getattr(layers, "amax" if name == "max" else name)(2)


class WideReadout(Readout):
    """The square roots of the mean, sum and maximum over the nodes, of the input and each layer.

    The root keeps frequent patterns and large graphs from drowning the rest.
    """

    FLOOR = 1e-2
    """Keeps the root's slope finite at zero."""

    def __init__(self, slots: Slots, n_layers: int, d: int) -> None:
        super().__init__(slots, n_layers, d)
        self.width = 3 * (n_layers + 1) * d

    def forward(self, states: list[Tensor], batch: Batch, mixture: Mixture) -> Tensor:
        """Return embeddings of shape (k, n_graphs, 3 * (n_layers + 1) * d)."""
        layers = [Pooled(h, batch) for h in (states[0].relu(), *states[1:])]
        pooled = [part for nodes in layers for part in (nodes.mean, nodes.sum, nodes.max)]
        z = torch.cat(pooled, dim=-1)
        return ((z.abs() + self.FLOOR).sqrt() - self.FLOOR**0.5).copysign(z.detach())


class LastLayer(Readout):
    """Each node's state after the last layer."""

    norm = RowNorm

    def __init__(self, slots: Slots, n_layers: int, d: int) -> None:
        super().__init__(slots, n_layers, d)
        self.width = d

    def forward(self, states: list[Tensor], batch: Batch, mixture: Mixture) -> Tensor:
        """Return embeddings of shape (k, n_nodes, d)."""
        return states[-1]


class SharedLastLayer(LastLayer):
    """The paper's network for nodes."""

    kinds = ()


NODE_READOUTS: dict[str, type[Readout]] = {"wide": LastLayer, "searched": SharedLastLayer}
GRAPH_READOUTS: dict[str, type[Readout]] = {"wide": WideReadout, "searched": SearchedReadout}
