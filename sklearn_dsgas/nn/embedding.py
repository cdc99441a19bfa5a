"""The map from node features to the first hidden state."""

from typing import Any

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.features import Features, project
from sklearn_dsgas.nn.readout import Mixture
from sklearn_dsgas.nn.scales import Scales
from sklearn_dsgas.spaces import REACHES


class InputMap(nn.Module):
    """A linear map of each group of features; the groups start centred and equally strong.

    Parameters
    ----------
    widths : dict of str to int
        The number of columns of each group.
    n_streams : int
        The number of factors if each has its own map, else 1.
    d : int
        The width of a state.
    """

    def __init__(self, widths: dict[str, int], n_streams: int, d: int) -> None:
        super().__init__()
        self.maps = nn.ParameterDict(
            {
                name: nn.Parameter(torch.randn(n_streams, w, d) / d**0.5)
                for name, w in widths.items()
            }
        )
        self.bias = nn.Parameter(torch.zeros(n_streams, 1, d))
        self.scales = Scales(len(widths))

    def forward(self, batch: Batch, mixture: Mixture) -> Tensor:
        """Return states of shape (n_streams, n_nodes, d); a masked node gets the mean one."""
        inputs = self._inputs(batch, mixture)
        groups = [(inputs[name], weight) for name, weight in self.maps.items()]
        self.scales.measure(project(x, weight) for x, weight in groups)
        scales = self.scales.values / len(groups) ** 0.5
        h, *others = (project(x, w * s) for (x, w), s in zip(groups, scales, strict=True))
        h = sum(others, h)
        if self.scales.measuring:
            self.bias.copy_(-h.mean(1, keepdim=True))
        h = h + self.bias
        return h if batch.visible is None else h * batch.visible[:, None]

    def _inputs(self, batch: Batch, mixture: Mixture) -> dict[str, Features]:
        return batch.inputs


class ReachMap(InputMap):
    """An `InputMap` in which each factor first mixes the node features of different reach."""

    def __init__(self, widths: dict[str, int], k: int, d: int, reaches: tuple[str, ...]) -> None:
        super().__init__({name: w for name, w in widths.items() if name not in REACHES[1:]}, k, d)
        self.reaches = reaches

    def mix(self, batch: Batch, mixture: Mixture) -> Tensor:
        """Return the mixed features, of shape (k, n_nodes, rank)."""
        reaches: list[Any] = [batch.inputs[name] for name in self.reaches]
        return torch.tensordot(mixture["reach"], torch.stack(reaches), dims=1)

    def _inputs(self, batch: Batch, mixture: Mixture) -> dict[str, Features]:
        return batch.inputs | {REACHES[0]: self.mix(batch, mixture)}
