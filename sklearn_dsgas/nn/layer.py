"""The disentangled super-network layer (Eq. 3-4)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.aggregation import AGGREGATIONS, Messages, Term, UserLayer
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.blueprint import Blueprint
from sklearn_dsgas.nn.features import project
from sklearn_dsgas.nn.linear import linear
from sklearn_dsgas.nn.mixing import Mixture, by_name
from sklearn_dsgas.nn.norm import build_norm
from sklearn_dsgas.nn.scales import Scales
from sklearn_dsgas.spaces import Kind

UserLayers = Mapping[str, Callable[[int, int], nn.Module]]
"""As `SearchSpace.layers`."""


class Layer(nn.Module, ABC):
    """One round of message passing, in two halves, so that a large graph can go a block at a time.

    Attributes
    ----------
    has_skips : bool
        Whether `activate` reads states before the last one.
    """

    has_skips = False

    @abstractmethod
    def convolve(self, h: Tensor, batch: Batch, mixture: Mixture) -> Tensor:
        """Pass messages from states of shape (k, n_senders, d), to shape (k, n_nodes, d)."""

    @abstractmethod
    def activate(self, x: Tensor, states: list[Tensor], batch: Batch, mixture: Mixture) -> Tensor:
        """Finish what `convolve` returned, given all earlier states; it reads no edges."""


class SharedLayer(Layer):
    """One layer of the paper's network: a `MixedLayer`, a normalisation and ReLU."""

    def __init__(self, blueprint: Blueprint, depth: int, user_layers: UserLayers) -> None:
        super().__init__()
        slot, d = blueprint.slots.one(Kind.AGGREGATION, depth), blueprint.hidden_size

        def make(name: str) -> nn.Module:
            own = name in blueprint.own_layers
            return UserLayer(user_layers[name](d, d)) if own else AGGREGATIONS[name](d)

        self.slot, self.norm = slot.name, build_norm(blueprint)
        self.layer = MixedLayer(by_name(slot.options, make), blueprint.layout.edge_width)

    def convolve(self, h: Tensor, batch: Batch, mixture: Mixture) -> Tensor:
        """Pass the messages; see `Layer.convolve`."""
        return self.layer(h, batch, mixture[self.slot])

    def activate(self, x: Tensor, states: list[Tensor], batch: Batch, mixture: Mixture) -> Tensor:
        """Finish the layer; see `Layer.activate`."""
        return self.norm.rectify_(x, batch.present)


class EdgeGate(nn.Module):
    """Learns from each edge's features how much of its message passes."""

    def __init__(self, edge_width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(1, edge_width, 1) * 0.5) if edge_width else None

    def forward(self, batch: Batch) -> Tensor | None:
        """Return gates from 0 to 2, of shape (n_edges,), or None without edge features."""
        if self.weight is None or batch.edge_inputs is None:
            return None
        return 2 * (project(batch.edge_inputs, self.weight).flatten() * (1 - batch.loop)).sigmoid()


class MixedLayer(nn.Module):
    r"""K mixtures of shared operations: :math:`H_k = \sum_i \alpha_{k,i} s_i \mathrm{GNN}_i(H_k)`.

    The :math:`s_i` are fixed `Scales`.

    Parameters
    ----------
    operations : ModuleDict
        Each takes `Messages` and returns a list of `Term`.
    edge_width : int, default=0
        The number of edge features.
    """

    def __init__(self, operations: nn.ModuleDict, edge_width: int = 0) -> None:
        super().__init__()
        self.operations = operations
        self.scales = Scales(len(operations))
        self.gate = EdgeGate(edge_width)

    def forward(self, h: Tensor, batch: Batch, alpha: Tensor) -> Tensor:
        """Apply the mixtures.

        Parameters
        ----------
        h : Tensor of shape (k, n_nodes, d), or (1, n_nodes, d) if all factors see the same
        batch : Batch
        alpha : Tensor of shape (k, n_operations)

        Returns
        -------
        Tensor of shape (k, n_nodes, d)
        """
        messages = Messages(h, batch, self.gate(batch))
        terms = [operation(messages) for operation in self.operations.values()]
        self.scales.measure(map(_output, terms))
        alpha = alpha * self.scales.values
        if len(h) < len(alpha):
            # One input: running each operation once is cheaper than K folded products.
            outputs = torch.cat([_output(own) for own in terms])
            return (alpha @ outputs.flatten(1)).view(-1, *outputs.shape[1:])

        flat = [(share, term) for share, own in zip(alpha.T, terms, strict=True) for term in own]
        shares = torch.stack([share for share, _ in flat])
        folded = shares[..., None, None] * torch.stack([term.weight for _, term in flat])[:, None]
        weights: dict[int, Tensor] = {}
        inputs = {id(term.x): term.x for _, term in flat}
        for (_, term), weight in zip(flat, folded, strict=True):
            weights[id(term.x)] = weights[id(term.x)] + weight if id(term.x) in weights else weight
        bias = alpha @ torch.stack([_bias(own) for own in terms])
        return linear([*inputs.values()], [*weights.values()], bias[:, None], batch.coarse)


def _bias(terms: list[Term]) -> Tensor:
    """Return the bias of an operation, which is in its last term if it has one."""
    _, weight, bias = terms[-1]
    return weight.new_zeros(len(weight)) if bias is None else bias


def _output(terms: list[Term]) -> Tensor:
    return linear([term.x for term in terms], [term.weight for term in terms], _bias(terms))
