"""The disentangled super-network (section 3.1)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.nn.autognn import AutoGNNLayer, DenseLayers
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.input_map import HopMixture, InputMap
from sklearn_dsgas.nn.layer import SharedLayer, UserLayers
from sklearn_dsgas.nn.mixing import Mixture
from sklearn_dsgas.nn.norm import FactorNorm
from sklearn_dsgas.nn.readout import Readout
from sklearn_dsgas.nn.scales import Scales
from sklearn_dsgas.spaces import Slots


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
    own_layers : list of str
        Those of `user_layers` that it has.
    """

    def __init__(
        self,
        slots: Slots,
        k: int,
        d: int,
        layout: dict[str, Any],
        readout: type[Readout],
        user_layers: UserLayers | None = None,
    ) -> None:
        super().__init__()
        self.slots, self.k, self.d, self.layout = slots, k, d, layout
        used = {option for slot in slots if "aggregation" in slot for option in slots[slot]}
        self.own_layers = [name for name in user_layers or () if name in used]
        self._draw: Mixture | None = None

        def stage(depth: int) -> nn.Module:
            common = d, layout["edge_width"], user_layers or {}
            if f"propagation_{depth}" in slots:
                return AutoGNNLayer(depth, slots, k, *common)
            return SharedLayer(depth, slots, readout.norm(k, d), *common)

        # Logits near zero would make the factors copies of each other, and keep them so.
        self.logits = nn.ParameterDict([(s, torch.randn(k, len(o))) for s, o in slots.items()])
        input_map = HopMixture if "far" in layout["widths"] else InputMap
        self.input = input_map(layout["widths"], k if "input" in readout.kinds else 1, d)
        if "input" in slots:
            self.logits["input"] = self.input.first_logits(k)
        n_layers = sum(slot.startswith("aggregation") for slot in slots)
        self.stages: Any = nn.ModuleList(map(stage, range(1, n_layers + 1)))
        self.dense = nn.ModuleDict(
            {s: DenseLayers(s, slots[s], d) for s in ("pre_layers", "post_layers") if s in slots}
        )
        self.readout = readout(slots, n_layers, d)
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
        states = [self.start(batch, mixture)]
        for stage in self.stages:
            h = stage.activate(stage.convolve(states[-1], batch, mixture), states, batch, mixture)
            states.append(dropout(h) if dropout else h)
        return self.end(states, batch, mixture)

    def start(self, batch: Batch, mixture: Mixture) -> Tensor:
        """Return the first states, of shape (k, n_nodes, d), or (1, n_nodes, d) if shared."""
        h = self.input(batch, mixture)
        return self.dense["pre_layers"](h, mixture) if self.dense else h

    def end(self, states: list[Tensor], batch: Batch, mixture: Mixture) -> Tensor:
        """Return the embeddings, of shape (k, n_samples, width), from all layers' states."""
        last = self.dense["post_layers"](states[-1], mixture) if self.dense else states[-1]
        return self.standardise(self.readout([*states[:-1], last], batch, mixture))

    def mixture(self, temperature: Tensor | float = 1.0) -> Mixture:
        """Return the softmax of the logits (Eq. 4; Eq. 13 with a temperature)."""
        return self._draw or {s: (x / temperature).softmax(1) for s, x in self.logits.items()}

    @contextmanager
    def sampled(self, temperature: float, generator: torch.Generator) -> Iterator[None]:
        """Make `mixture` one draw of options, with Gumbel-softmax's gradient (Jang et al. 2017)."""
        self._draw = self.mixture()
        for slot in (slot for slot in self.slots if slot != "input"):
            logits = self.logits[slot]
            noise = torch.empty_like(logits).uniform_(1e-9, generator=generator).log().neg().log()
            soft = ((logits - noise) / temperature).softmax(1)
            self._draw[slot] = F.one_hot(soft.argmax(1), soft.shape[1]) + soft - soft.detach()
        try:
            yield
        finally:
            self._draw = None

    def heaviest(self) -> dict[str, list[str]]:
        """Return each factor's heaviest option in each slot."""
        return {s: [self.slots[s][i] for i in x.argmax(1).tolist()] for s, x in self.logits.items()}

    def weights(self) -> dict[str, nn.Parameter]:
        """Return all parameters but the logits, by name."""
        return {name: p for name, p in self.named_parameters() if not name.startswith("logits.")}

    @torch.no_grad()
    def choose(self, choices: Mapping[str, Sequence[str]], lead: float = torch.inf) -> None:
        """Put each factor's choices `lead` above its other logits; by default, make it one-hot."""
        for slot in choices.keys() & self.slots.keys():
            for logits, choice in zip(self.logits[slot], choices[slot], strict=False):
                logits.fill_(-lead if choice in self.slots[slot] else 0)
                logits[[option == choice for option in self.slots[slot]]] = 0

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
