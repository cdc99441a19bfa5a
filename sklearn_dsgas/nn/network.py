"""The disentangled super-network (section 3.1)."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.aggregation import AGGREGATIONS, UserLayer
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.embedding import InputMap, ReachMap
from sklearn_dsgas.nn.layer import MixedLayer
from sklearn_dsgas.nn.norm import FactorNorm
from sklearn_dsgas.nn.readout import Mixture, Readout
from sklearn_dsgas.nn.scales import Scales
from sklearn_dsgas.spaces import Architecture, Slots


class SuperNetwork(nn.Module):
    """K architectures that mix the same operations, and run as one tensor (Eq. 3-4).

    Parameters
    ----------
    slots : dict of str to tuple of str
        The options of each slot.
    k, d : int
        The number of factors, and the width of one factor's state.
    layout : dict
        The widths of the features; see `Encoded.layout`.
    readout : type of Readout
    user_layers : mapping of str to callable, optional
        As `SearchSpace.layers`.

    Attributes
    ----------
    logits : ParameterDict
        The architecture parameters of each slot, of shape (k, n_options).
    """

    def __init__(
        self,
        slots: Slots,
        k: int,
        d: int,
        layout: dict[str, Any],
        readout: type[Readout],
        user_layers: Mapping[str, Callable[[int, int], nn.Module]] | None = None,
    ) -> None:
        super().__init__()
        self.slots, self.k, self.layout = slots, k, layout

        def operation(name: str) -> nn.Module:
            if user_layers and name in user_layers:
                return UserLayer(user_layers[name](d, d))
            return AGGREGATIONS[name](d)

        # Logits near zero would make the factors copies of each other, and keep them so.
        self.logits = nn.ParameterDict([(s, torch.randn(k, len(o))) for s, o in slots.items()])
        self.input: InputMap
        if "reach" in slots:
            self.input = ReachMap(layout["widths"], k, d, slots["reach"])
            self.logits["reach"] = _spread_out(k, len(slots["reach"]))
        else:
            self.input = InputMap(layout["widths"], 1 if readout.shared_input else k, d)
        self.layers = nn.ModuleDict(
            {
                slot: MixedLayer([operation(name) for name in options], layout["edge_width"])
                for slot, options in slots.items()
                if slot.startswith("aggregation")
            }
        )
        self.norms = nn.ModuleDict({slot: readout.norm(k, d) for slot in self.layers})
        self.readout = readout(slots, len(self.layers), d)
        self.standardise = FactorNorm(k, self.readout.width, affine=False, eps=1e-3)

    def forward(
        self,
        batch: Batch,
        mixture: Mixture | None = None,
        dropout: Callable[[Tensor], Tensor] | None = None,
    ) -> Tensor:
        """Embed a batch with every architecture.

        Parameters
        ----------
        batch : Batch
        mixture : dict of str to Tensor of shape (k, n_options), optional
            By default the network's own.
        dropout : callable, optional
            Applied to each layer's output.

        Returns
        -------
        Tensor of shape (k, n_samples, width)
            Standardised over the samples.
        """
        mixture = mixture or self.mixture()
        states = [self.input(batch, mixture)]
        for slot in self.layers:
            h = self.step(slot, states[-1], batch, mixture)
            states.append(dropout(h) if dropout else h)
        return self.standardise(self.readout(states, batch, mixture))

    def step(self, slot: str, h: Tensor, batch: Batch, mixture: Mixture) -> Tensor:
        """Apply one layer, its normalisation and ReLU to states of shape (k, n_nodes, d)."""
        return self.norms[slot](self.layers[slot](h, batch, mixture[slot]), batch.present).relu_()

    def mixture(self, temperature: Tensor | float = 1.0) -> Mixture:
        """Return the softmax of the logits (Eq. 4; Eq. 13 with a temperature)."""
        return {slot: (logits / temperature).softmax(1) for slot, logits in self.logits.items()}

    def weights(self) -> dict[str, nn.Parameter]:
        """Return all parameters but the logits, by name."""
        return {name: p for name, p in self.named_parameters() if not name.startswith("logits.")}

    @torch.no_grad()
    def choose(self, architecture: Architecture) -> None:
        """Make the mixtures one-hot."""
        for slot, options in self.slots.items():
            chosen = [[o == choice for o in options] for choice in architecture.choices[slot]]
            self.logits[slot].copy_(torch.tensor(chosen).float().log())

    @torch.no_grad()
    def calibrate(self, batch: Batch) -> None:
        """Measure all `Scales` on a batch; once, before training."""
        scales = [module for module in self.modules() if isinstance(module, Scales)]
        for measuring in (True, False):
            for module in scales:
                module.measuring = measuring
            if measuring:
                self.train()(batch)

    @torch.no_grad()
    def freeze(self, batch: Batch) -> None:
        """Fix the normalisation statistics at those of a batch; once, after training."""
        self.train()(batch)
        self.eval()


def _spread_out(k: int, n_options: int) -> Tensor:
    """Return logits that deal the options out to the factors in turn, from the last."""
    turn = (-1 - torch.arange(k)) % n_options
    return 2.0 * nn.functional.one_hot(turn, n_options) + torch.linspace(0, 1, n_options)
