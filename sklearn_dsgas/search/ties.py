"""The choices that the data left open, as mixtures for the contrast to move."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn import Mixture, SuperNetwork
from sklearn_dsgas.nn.mixing import support_of
from sklearn_dsgas.search.evidence import Choices
from sklearn_dsgas.spaces import Kind

LEAST_GAIN = 0.01
"""The share by which another option must lower a factor's held-out loss to win a tie."""


class Ties(nn.Module):
    """Logits over each layer's tied operations, beside a network that runs the chosen ones.

    Parameters
    ----------
    network : SuperNetwork
    choices : dict of str to list of Choice
    """

    def __init__(self, network: SuperNetwork, choices: Choices) -> None:
        super().__init__()
        self.slots, self.logits, self.support = network.slots, nn.ParameterDict(), {}
        for slot in network.slots.of(Kind.AGGREGATION):
            is_open = [[o in (c.option, *c.tied) for o in slot.options] for c in choices[slot.name]]
            like = network.logits[slot.name]
            self.logits[slot.name] = torch.tensor(
                is_open, dtype=like.dtype, device=like.device
            ).log()
            self.support[slot.name] = support_of(self.logits[slot.name])

    def mixture(self, network: SuperNetwork, temperature: Tensor | float = 1.0) -> Mixture:
        """Return the network's mixture, with the tied operations mixed in (Eq. 4 and 13)."""
        mixed = {slot: (logits / temperature).softmax(1) for slot, logits in self.logits.items()}
        return Mixture(network.mixture() | mixed, self.support)

    def settle(self, network: SuperNetwork, choices: Choices, losses: Callable[[], Tensor]) -> None:
        """Take the operation that the contrast prefers, where it lowers the factor's `losses`."""
        best = losses()
        for slot, logits in self.logits.items():
            kept = [choice.option for choice in choices[slot]]
            preferred = [self.slots[slot][i] for i in logits.argmax(1).tolist()]
            if preferred == kept:
                continue
            network.choose({slot: preferred})
            tried = losses()
            wins = tried < best - LEAST_GAIN * best.abs()
            best = torch.where(wins, tried, best)
            for i in (i for i, has_won in enumerate(wins.tolist()) if has_won):
                choices[slot][i] = choices[slot][i]._replace(option=preferred[i])
            network.choose({slot: [choice.option for choice in choices[slot]]})
