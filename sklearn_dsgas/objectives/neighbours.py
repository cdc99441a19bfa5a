"""Rank other nodes as the smoothed features do: the default task for nodes."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.nn import Batch, Features, SuperNetwork, sketch
from sklearn_dsgas.objectives.base import Pretext
from sklearn_dsgas.parameters import Constraints, Interval

_SKETCH_WIDTH = 256


@dataclass(kw_only=True, repr=False, eq=False)
class Neighbours(Pretext):
    r"""Predict which of some random anchor nodes have surroundings most like a node's own.

    With the embeddings :math:`z` and the smoothed features :math:`f` at unit length, the loss
    is the cross-entropy of :math:`\mathrm{softmax}_a(z \cdot z_a / T)` against
    :math:`\mathrm{softmax}_a(f \cdot f_a / T_f)`. The target is the sharper of the two, so
    nodes draw together into clusters. The task needs no views, and takes one pass.

    Parameters
    ----------
    temperature, target_temperature : float, default=0.5, 0.1
        :math:`T` and :math:`T_f`.
    n_anchors : int, default=512
    """

    LEVEL = "nodes"

    temperature: float = 0.5
    target_temperature: float = 0.1
    n_anchors: int = 512

    _parameter_constraints: ClassVar[Constraints] = {
        "temperature": [Interval(Real, 0, None, closed="neither")],
        "target_temperature": [Interval(Real, 0, None, closed="neither")],
        "n_anchors": [Interval(Integral, 2, None, closed="left")],
    }

    def losses(
        self, network: SuperNetwork, head: nn.Module, batch: Batch, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Run the task; see `Pretext.losses`."""
        z = network(batch)
        anchors = torch.randperm(batch.n_nodes, generator=generator, device=z.device)

        def similarity(x: Tensor, temperature: float) -> Tensor:
            x = F.normalize(x, dim=-1, eps=1e-3)
            return x @ (x[:, anchors[: self.n_anchors]].mT / temperature)

        farthest = narrowed(batch.inputs[batch.layout.farthest.name], generator)
        smoothed = batch.adjacency.multiply(batch.symmetric_weight, farthest)
        target = similarity(smoothed, self.target_temperature).softmax(-1)
        return z, -(similarity(z, self.temperature).log_softmax(-1) * target).sum(-1).T


def narrowed(x: Features, generator: torch.Generator) -> Tensor:
    """Return centred, dense features of shape (1, n_nodes, width); wide ones are sketched."""
    if isinstance(x, Tensor) and x.shape[1] <= _SKETCH_WIDTH:
        return (x - x.mean(0))[None]
    return narrowed(sketch(x, _SKETCH_WIDTH, generator)[0], generator)
