"""The disentangled super-network (section 3.1)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import zip_longest

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.nn.autognn import DenseLayers
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.blueprint import Blueprint
from sklearn_dsgas.nn.building import build_input, build_layers, build_readout
from sklearn_dsgas.nn.coarsening import Coarsening
from sklearn_dsgas.nn.layer import Layer, UserLayers
from sklearn_dsgas.nn.mixing import Mixture, Support, support_of
from sklearn_dsgas.nn.norm import FactorNorm
from sklearn_dsgas.nn.scales import Calibrated
from sklearn_dsgas.spaces import Kind


class SuperNetwork(nn.Module):
    """K architectures that mix the same operations, and run as one tensor (Eq. 3-4).

    A `Pretext` task is given this network, and calls it on a `Batch`.

    Parameters
    ----------
    blueprint : Blueprint
    user_layers : mapping of str to callable, optional
        As `SearchSpace.layers`.

    Attributes
    ----------
    k : int
        The number of factors.
    slots : Slots
        The options of each slot.
    logits : ParameterDict
        The architecture parameters of each slot, of shape (k, n_options).
    readout : Module
        Its ``width`` is that of one factor's embedding.
    """

    def __init__(self, blueprint: Blueprint, user_layers: UserLayers | None = None) -> None:
        super().__init__()
        self.blueprint, self.slots, self.k = blueprint, blueprint.slots, blueprint.k
        self._draw: Mixture | None = None
        self._support: Support = {}
        self.register_load_state_dict_post_hook(_find_support)
        slots, k, d = self.slots, self.k, blueprint.hidden_size

        # Logits near zero would make the factors copies of each other, and keep them so.
        self.logits = nn.ParameterDict([(s, torch.randn(k, len(o))) for s, o in slots.items()])
        self.input = build_input(blueprint)
        self.stages = nn.ModuleList(build_layers(blueprint, user_layers or {}))
        self.coarsenings = nn.ModuleList(Coarsening(slot, d) for slot in slots.of(Kind.COARSENING))
        self.before = nn.ModuleList(DenseLayers(slot, d) for slot in slots.of(Kind.PRE_LAYERS))
        self.after = nn.ModuleList(DenseLayers(slot, d) for slot in slots.of(Kind.POST_LAYERS))
        self.readout = build_readout(blueprint)
        self.standardise = FactorNorm(k, self.readout.width, False, blueprint.constants.output_eps)

    @property
    def layers(self) -> list[Layer]:
        """The message-passing layers."""
        return [layer for layer in self.stages if isinstance(layer, Layer)]

    @property
    def is_replayable(self) -> bool:
        """Whether a pass never waits for the device; a user's layer selects edges by a mask."""
        return not self.blueprint.own_layers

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
        states, views = [self.start(batch, mixture)], [batch]
        for layer, coarsen in zip_longest(self.layers, self.coarsenings):
            h = layer.activate(layer.convolve(states[-1], batch, mixture), states, batch, mixture)
            h = dropout(h) if dropout else h
            h, batch = coarsen(h, batch, mixture) if coarsen else (h, batch)
            states.append(h)
            views.append(batch)
        return self.end(states, views, mixture)

    def start(self, batch: Batch, mixture: Mixture) -> Tensor:
        """Return the first states, of shape (k, n_nodes, d), or (1, n_nodes, d) if shared."""
        h = self.input(batch, mixture)
        for dense in self.before:
            h = dense(h, mixture)
        return h

    def end(self, states: list[Tensor], views: list[Batch], mixture: Mixture) -> Tensor:
        """Return the embeddings, of shape (k, n_samples, width), from all layers' states."""
        last = states[-1]
        for dense in self.after:
            last = dense(last, mixture)
        return self.standardise(self.readout([*states[:-1], last], views, mixture))

    def mixture(self, temperature: Tensor | float = 1.0) -> Mixture:
        """Return the softmax of the logits (Eq. 4; Eq. 13 with a temperature)."""
        if self._draw:
            return self._draw
        weights = {slot: (self.logits[slot] / temperature).softmax(1) for slot in self.slots}
        return Mixture(weights, self._support)

    @contextmanager
    def sampled(self, temperature: float, generator: torch.Generator) -> Iterator[None]:
        """Make `mixture` one draw of options, with Gumbel-softmax's gradient (Jang et al. 2017)."""
        self._draw = self.mixture()
        for slot in (slot.name for slot in self.slots.all if slot.kind is not Kind.INPUT):
            logits = self.logits[slot]
            noise = torch.empty_like(logits).uniform_(1e-9, generator=generator).log().neg().log()
            soft = ((logits - noise) / temperature).softmax(1)
            self._draw[slot] = F.one_hot(soft.argmax(1), soft.shape[1]) + soft - soft.detach()
        try:
            yield
        finally:
            self._draw = None

    @contextmanager
    def without(self, slot: str, option: int) -> Iterator[None]:
        """Make `mixture` leave out one option, with the others' weights as they are."""
        self._draw = self.mixture()
        self._draw[slot] = self._draw[slot].clone()
        self._draw[slot][:, option] = 0
        try:
            yield
        finally:
            self._draw = None

    def heaviest(self) -> dict[str, list[str]]:
        """Return each factor's heaviest option in each slot."""
        return {s: [self.slots[s][i] for i in x.argmax(1).tolist()] for s, x in self.logits.items()}

    def weights(self) -> dict[str, nn.Parameter]:
        """Return all parameters but the logits, by name."""
        logits = set(self.logits.values())
        return {name: p for name, p in self.named_parameters() if p not in logits}

    @torch.no_grad()
    def choose(self, choices: Mapping[str, Sequence[str]], lead: float = torch.inf) -> None:
        """Put each factor's choices `lead` above its other logits; by default, make it one-hot."""
        for slot in choices.keys() & self.slots.keys():
            for logits, choice in zip(self.logits[slot], choices[slot], strict=False):
                logits.fill_(-lead if choice in self.slots[slot] else 0)
                if choice in self.slots[slot]:
                    logits[self.slots[slot].index(choice)] = 0
        _find_support(self)

    def set_measuring(self, measuring: bool) -> None:
        """Say whether each pass sets the `Calibrated` modules that it meets."""
        for module in self.modules():
            if isinstance(module, Calibrated):
                module.measuring = measuring

    @torch.no_grad()
    def calibrate(self, batch: Batch, mixture: Mixture | None = None) -> None:
        """Measure the options in a mixture on the data; once, before training."""
        self.set_measuring(True)
        self.train()(batch, mixture)
        self.set_measuring(False)

    @torch.no_grad()
    def freeze(self, batch: Batch) -> None:
        """Fix the normalisation statistics at those of a batch; once, after training."""
        self.train()(batch)
        self.eval()


def _find_support(network: SuperNetwork, *_: object) -> None:
    """Note which options some factor has, after the logits were set."""
    network._support = {slot: support_of(network.logits[slot]) for slot in network.slots}
