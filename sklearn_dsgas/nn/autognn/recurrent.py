"""Attention over a node's layers by a bidirectional LSTM (Xu et al. 2018)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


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
        both = zip(
            self._run(states, "l0"), self._run(states[::-1], "l0_reverse")[::-1], strict=True
        )
        weights = self.att(torch.stack([torch.cat(pair, -1) for pair in both])).softmax(0)
        return (torch.stack(states) * weights).sum(0)

    def _run(self, states: list[Tensor], direction: str) -> list[Tensor]:
        names = ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
        w_in, b_in, w_own, b_own = (self.lstm[f"{name}_{direction}"] for name in names)
        h = cell = w_own.new_zeros(1, w_own.shape[1])
        outputs = []
        for x in states:
            take, keep, new, show = (F.linear(x, w_in, b_in) + F.linear(h, w_own, b_own)).chunk(
                4, -1
            )
            cell = keep.sigmoid() * cell + take.sigmoid() * new.tanh()
            outputs.append(h := show.sigmoid() * cell.tanh())
        return outputs
