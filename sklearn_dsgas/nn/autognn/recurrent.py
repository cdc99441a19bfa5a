"""Attention over a node's layers by a bidirectional LSTM (Xu et al. 2018)."""

from functools import reduce

import torch
from torch import Tensor, nn


class LayerAttention(nn.Module):
    """PyG's ``JumpingKnowledge("lstm")``, with the LSTM written out.

    ``nn.LSTM`` runs on cuDNN, which moves the weights into a buffer of its own. Replayed steps
    and trials that share weights would then hold on to the old ones.
    """

    def __init__(self, d: int) -> None:
        super().__init__()
        width = d if d % 2 else d // 2
        self.lstm = nn.ParameterDict(dict(nn.LSTM(d, width, bidirectional=True).named_parameters()))
        self.att = nn.Linear(2 * width, 1)

    def forward(self, states: list[Tensor]) -> Tensor:
        """Return a weighted mean of states of shape (k, n, d)."""
        # With the nodes along the last axis, each gate is one run in memory, which is far faster.
        columns = [x.flatten(0, 1).T for x in states]
        both = zip(
            self._run(columns, "l0"), self._run(columns[::-1], "l0_reverse")[::-1], strict=True
        )
        scores = torch.stack([self.att(torch.cat(pair).T) for pair in both])
        weights = scores.softmax(0).view(len(states), *states[0].shape[:2], 1)
        return reduce(torch.add, map(torch.mul, states, weights, strict=True))

    def _run(self, columns: list[Tensor], direction: str) -> list[Tensor]:
        names = ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
        w_in, b_in, w_own, b_own = (self.lstm[f"{name}_{direction}"] for name in names)
        bias, cell, outputs = (b_in + b_own)[:, None], w_own.new_zeros(()), list[Tensor]()
        for x in columns:
            gates = torch.addmm(bias, w_in, x)
            take, keep, new, show = (gates.addmm_(w_own, outputs[-1]) if outputs else gates).chunk(
                4
            )
            cell = torch.addcmul(keep.sigmoid() * cell, take.sigmoid(), new.tanh())
            outputs.append(show.sigmoid() * cell.tanh())
        return outputs
