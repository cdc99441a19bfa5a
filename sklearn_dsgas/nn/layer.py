"""The disentangled super-network layer (Eq. 3-4)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.aggregation import Messages, Term
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.features import project
from sklearn_dsgas.nn.linear import linear
from sklearn_dsgas.nn.scales import Scales


class MixedLayer(nn.Module):
    r"""K mixtures of shared operations: :math:`H_k = \sum_i \alpha_{k,i} s_i \mathrm{GNN}_i(H_k)`.

    The :math:`s_i` are fixed `Scales`.

    Parameters
    ----------
    operations : sequence of Module
        Each takes `Messages` and returns a list of `Term`.
    edge_width : int, default=0
        The number of edge features, from which the layer learns a gate on each message.
    """

    def __init__(self, operations: Sequence[nn.Module], edge_width: int = 0) -> None:
        super().__init__()
        self.operations = nn.ModuleList(operations)
        self.scales = Scales(len(operations))
        self.gate = nn.Parameter(torch.randn(1, edge_width, 1) * 0.5) if edge_width else None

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
        terms = self._terms(h, batch)
        self.scales.measure(map(_output, terms))
        alpha = alpha * self.scales.values
        if len(h) < len(alpha):
            # One input: running each operation once is cheaper than K folded products.
            outputs = torch.cat([_output(own) for own in terms])
            return (alpha @ outputs.flatten(1)).view(-1, *outputs.shape[1:])

        inputs, weights, biases = {}, {}, []
        for share, own in zip(alpha.T[..., None, None], terms, strict=True):
            for x, weight, bias in own:
                key, folded = id(x), share * weight
                inputs[key], weights[key] = x, weights[key] + folded if key in weights else folded
                biases += [] if bias is None else [share * bias]
        return linear([*inputs.values()], [*weights.values()], sum(biases, h.new_zeros(1)))

    def _terms(self, h: Tensor, batch: Batch) -> list[list[Term]]:
        gate = None
        if self.gate is not None and batch.edge_inputs is not None:
            gate = (
                2 * (project(batch.edge_inputs, self.gate).flatten() * (1 - batch.loop)).sigmoid()
            )
        messages = Messages(h, batch, gate)
        return [operation(messages) for operation in self.operations]


def _output(terms: list[Term]) -> Tensor:
    bias = sum((term.bias for term in terms if term.bias is not None), terms[0].x.new_zeros(1))
    return linear([term.x for term in terms], [term.weight for term in terms], bias)
