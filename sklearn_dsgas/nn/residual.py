"""The input and the layers of a network that labels train."""

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.aggregation import AGGREGATIONS, GINE
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.blueprint import Blueprint
from sklearn_dsgas.nn.features import project
from sklearn_dsgas.nn.input_map import InputMap
from sklearn_dsgas.nn.layer import Layer, MixedLayer, UserLayers
from sklearn_dsgas.nn.linear import linear
from sklearn_dsgas.nn.mixing import Mixture, by_name
from sklearn_dsgas.spaces import ALL_INPUTS, Kind
from sklearn_dsgas.spaces.supervised import RESIDUAL

N_MASKS = 512
"""Each node takes one of so many fresh masks, which is far cheaper than a draw for each value."""


class Activation(nn.Module):
    """Batch normalisation, ReLU and dropout. Evaluation uses the last training batch's moments."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.rate = float(blueprint.slots.one(Kind.DROPOUT).options[0])
        self.norm = nn.BatchNorm1d(blueprint.hidden_size, blueprint.constants.norm_eps, 1.0)

    def forward(self, x: Tensor, batch: Batch, skip: Tensor | None = None) -> Tensor:
        """Activate `x`, of shape (1, n_nodes, d), and add `skip`."""
        x = self.norm(x.squeeze(0)).relu_()[None]
        if not self.rate or batch.generator is None:
            return x if skip is None else skip + x
        masks = x.new_empty(N_MASKS, x.shape[2]).bernoulli_(
            1 - self.rate, generator=batch.generator
        )
        drawn = torch.randint(N_MASKS, x.shape[1:2], generator=batch.generator, device=x.device)
        mask = masks.div_(1 - self.rate).index_select(0, drawn)
        return x * mask if skip is None else skip.addcmul(x, mask)


class ChosenInput(InputMap):
    """Maps only the groups of features that the slot ``"input"`` offers."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.options, self.activation = blueprint.slots[Kind.INPUT], Activation(blueprint)

    def shares(self, mixture: Mixture) -> Tensor:
        """Return each mapped group's part of the states' variance, of shape (1, n_groups)."""
        named = dict(zip(self.options, mixture[Kind.INPUT].T, strict=True))
        common = named.get(ALL_INPUTS, 0) / len(self.maps)
        return torch.stack([named.get(name, 0) + common for name in self.maps], dim=1)

    def forward(self, batch: Batch, mixture: Mixture) -> Tensor:
        """Return states of shape (1, n_nodes, d)."""
        self.scales.measure(project(batch.inputs[name], w) for name, w in self.maps.items())
        gains, parts = self.shares(mixture)[0].clamp(min=1e-12).sqrt() * self.scales.values, []
        for (name, weight), gain in zip(self.maps.items(), gains, strict=True):
            x, scaled = batch.inputs[name], weight * gain
            parts.append(
                linear([x[None]], [scaled.mT], None, batch.coarse)
                if isinstance(x, Tensor)
                else project(x, scaled)
            )
        return self.activation(sum(parts[1:], parts[0]), batch)

    def _widths(self, blueprint: Blueprint) -> dict[str, int]:
        offered = set(blueprint.slots[Kind.INPUT])
        return {g.name: g.width for g in blueprint.layout.groups if offered & {g.name, ALL_INPUTS}}


class ResidualLayer(Layer):
    r""":math:`H' = H + \mathrm{dropout}(\mathrm{ReLU}(\mathrm{norm}(\mathrm{GNN}(H))))`.

    The slot ``"skip"`` can leave the first term out.
    """

    def __init__(self, blueprint: Blueprint, depth: int, user_layers: UserLayers) -> None:
        super().__init__()
        slot, d = blueprint.slots.one(Kind.AGGREGATION, depth), blueprint.hidden_size
        edge_width = blueprint.layout.edge_width

        def make(name: str) -> nn.Module:
            return GINE(d, edge_width) if name == "gine" else AGGREGATIONS[name](d)

        self.slot, self.is_residual = slot.name, blueprint.slots[Kind.SKIP][0] == RESIDUAL
        gated = edge_width if slot.options != ("gine",) else 0
        self.layer = MixedLayer(by_name(slot.options, make), gated)
        self.activation = Activation(blueprint)

    def share(self, earlier: "ResidualLayer") -> None:
        """Use an earlier layer's weights for the operations that both have."""
        for name in self.layer.operations.keys() & earlier.layer.operations.keys():
            self.layer.operations[name] = earlier.layer.operations[name]

    def convolve(self, h: Tensor, batch: Batch, mixture: Mixture) -> Tensor:
        """Pass the messages; see `Layer.convolve`."""
        return self.layer(h, batch, mixture[self.slot])

    def activate(self, x: Tensor, states: list[Tensor], batch: Batch, mixture: Mixture) -> Tensor:
        """Finish the layer; see `Layer.activate`."""
        return self.activation(x, batch, states[-1] if self.is_residual else None)
