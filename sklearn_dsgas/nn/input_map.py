"""The map from node features to the first hidden state."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.features import Content
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.blueprint import Blueprint, ReadoutStyle
from sklearn_dsgas.nn.features import Features, dense, project, project_all
from sklearn_dsgas.nn.mixing import Mixture
from sklearn_dsgas.nn.norm import build_norm
from sklearn_dsgas.nn.scales import Scales
from sklearn_dsgas.spaces import Kind, LayerStyle


class InputMap(nn.Module):
    """A linear map of each group of features, mixed by the slot ``"input"`` or else equally.

    Parameters
    ----------
    blueprint : Blueprint
    """

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.names, self.is_chosen = blueprint.layout.names, bool(blueprint.slots.of(Kind.INPUT))
        n_streams, d = blueprint.k if blueprint.readout.has_own_inputs else 1, blueprint.hidden_size
        shapes = {name: (n_streams, width, d) for name, width in self._widths(blueprint).items()}
        self.maps = nn.ParameterDict([(n, torch.randn(s) / d**0.5) for n, s in shapes.items()])
        self.bias = nn.Parameter(torch.zeros(n_streams, 1, d))
        self.scales = Scales(len(shapes))
        is_wide = (
            blueprint.layers is LayerStyle.PER_FACTOR and blueprint.readout is ReadoutStyle.WIDE
        )
        self.norm = build_norm(blueprint) if is_wide else None

    def shares(self, mixture: Mixture) -> Tensor:
        """Return each group's part of the states' variance, of shape (n_streams, n_groups)."""
        if self.is_chosen:
            weights, n_groups = mixture[Kind.INPUT], len(self.names)
            # An option after the groups' own stands for all of them.
            return weights[:, :n_groups] + weights[:, n_groups:].sum(1, keepdim=True) / n_groups
        return self.bias.new_full((1, len(self.names)), 1 / len(self.names))

    def forward(self, batch: Batch, mixture: Mixture) -> Tensor:
        """Return states of shape (n_streams, n_nodes, d); a masked node gets the mean one."""
        groups, gains = self._groups(batch, mixture)
        pairs = list(zip(groups, self.maps.values(), strict=True))
        self.scales.measure(project(x, weight) for x, weight in pairs)
        gains = (gains * self.scales.values).T[..., None, None]
        h = project_all(groups, (w * gain for (_, w), gain in zip(pairs, gains, strict=True)))
        if self.scales.measuring:
            self.bias.copy_(-h.mean(1, keepdim=True))
        h += self.bias
        h = h if batch.visible is None else h * batch.visible[:, None]
        return self.norm.rectify_(h, batch.present) if self.norm else h

    def _widths(self, blueprint: Blueprint) -> dict[str, int]:
        return {group.name: group.width for group in blueprint.layout.groups}

    def _groups(self, batch: Batch, mixture: Mixture) -> tuple[list[Features], Tensor]:
        gains = self.shares(mixture).clamp(min=1e-12).sqrt()
        return [batch.inputs[name] for name in self.names], gains


class HopMixture(InputMap):
    """For a node's features at several reaches: one map of their mixture.

    The groups share their columns, and a narrow one fills the first.
    """

    def mix(self, batch: Batch, mixture: Mixture) -> Tensor:
        """Return the mixed features, of shape (k, n_nodes, width)."""
        groups = (dense(batch.inputs[name]) for name in self.names)
        padded = [F.pad(x, (0, batch.layout.width - x.shape[1])) for x in groups]
        shares = self.shares(mixture)
        if self.is_chosen and batch.layout.holding(Content.POSITION):
            # Position is not one more average of the features, so "all" takes the whole of it.
            shares = torch.cat([shares[:, :-1], mixture[Kind.INPUT][:, -2:].sum(1, True)], dim=1)
        return torch.tensordot(shares, torch.stack(padded), dims=1)

    def _widths(self, blueprint: Blueprint) -> dict[str, int]:
        return {"mixed": blueprint.layout.width}

    def _groups(self, batch: Batch, mixture: Mixture) -> tuple[list[Features], Tensor]:
        return [self.mix(batch, mixture)], self.bias.new_ones(1, 1)
