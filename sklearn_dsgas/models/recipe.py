"""From an estimator's parameters to a trained model, once for a fit and once for each trial."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from sklearn_dsgas.features import Layout
from sklearn_dsgas.graphs import split_by_size
from sklearn_dsgas.models.model import Model
from sklearn_dsgas.nn import Blueprint, ReadoutStyle, Seeded, SuperNetwork
from sklearn_dsgas.objectives import Pretext
from sklearn_dsgas.search import DSGAS, SAMPLER_NAMES, TrialSpace, Weights
from sklearn_dsgas.spaces import Architecture, Kind, SearchSpace
from sklearn_dsgas.training import Schedule, train

CALIBRATION_SIZE, TRIAL_SIZE = 200_000, 50_000
"""Nodes plus edges from which statistics are measured: in a fit, and with the score in a trial."""


class Trained(NamedTuple):
    """A model, its record of epochs, and all that was trained with it but the logits."""

    model: Model
    history: list[dict[str, Any]]
    weights: Weights


@dataclass(frozen=True, eq=False, kw_only=True)
class Recipe:
    """What stays the same whichever architecture is trained.

    Attributes
    ----------
    pinned, defaults : dict
        Of ``hidden_size``, ``n_layers``, ``learning_rate`` and ``max_epochs``: the values that
        the user set, and those that hold where no architecture gives any.
    """

    model: type[Model]
    readout: ReadoutStyle
    space: SearchSpace
    pretext: Pretext
    k: int
    batch_size: int
    pinned: dict[str, Any]
    defaults: dict[str, Any]

    @property
    def candidates(self) -> TrialSpace:
        """The architectures to choose among."""
        settings: dict[str, Any] = {name: [value] for name, value in self.defaults.items()}
        settings |= self.space.settings() | {name: [value] for name, value in self.pinned.items()}
        return TrialSpace(self.space, self.readout.kinds, self.k, settings)

    def check_mixable(self) -> None:
        """Refuse choices that a differentiable search can't make."""
        if free := [name for name, values in self.candidates.settings.items() if len(values) > 1]:
            raise ValueError(
                f"The space has several values for {', '.join(free)}, which a differentiable "
                "search can't mix. Set each on the estimator, or use a search that can choose "
                f"among them: {', '.join(map(repr, SAMPLER_NAMES))}."
            )

    def settings(self, architecture: Architecture | None) -> dict[str, Any]:
        """Return the sizes and the training budget for an architecture, or for the mixtures."""
        if architecture is None:
            return {name: values[0] for name, values in self.candidates.settings.items()}
        own = {"n_layers": architecture.n_layers, **architecture.settings}
        return self.defaults | own | self.pinned

    def _build(self, layout: Layout, architecture: Architecture | None) -> Model:
        """Return an untrained model; call it within `Seeded`."""
        settings = self.settings(architecture)
        slots = self.space.slots(settings["n_layers"], self.readout.kinds, layout.names)
        slots = architecture.narrow(slots, self.k) if architecture else slots
        d, layers = settings["hidden_size"], self.space.layers
        used = {option for slot in slots.of(Kind.AGGREGATION) for option in slot.options}
        own = tuple(name for name in layers or () if name in used)
        blueprint = Blueprint(slots, self.k, d, layout, self.space.style, self.readout, own)
        network = SuperNetwork(blueprint, layers)
        network.choose(architecture.choices if architecture else {})
        return self.model(network, architecture, {s: settings[s] for s in self.space.settings()})

    def train(
        self,
        store: Any,
        searcher: DSGAS,
        architecture: Architecture | None,
        seed: int,
        typical: np.ndarray,
        inherited: Weights | None = None,
        step_fraction: float = 1.0,
        **loop: Any,
    ) -> Trained:
        """Build a model, train it and freeze its statistics at those of the `typical` samples.

        It starts from the `inherited` weights that fit, and runs the share `step_fraction` of the
        steps. `loop` goes to `train`.
        """
        settings, generator = self.settings(architecture), torch.Generator(store.device)
        with Seeded(torch.Generator().manual_seed(seed)):
            model = self._build(store.layout, architecture)
            head = self.pretext.make_head(model.network)
        module = nn.ModuleDict({"model": model, "head": head}).to(store.device, torch.float32)
        network, named = model.network, module.named_parameters()
        weights = {(name, (*p.shape,)): p.detach() for name, p in named if ".logits." not in name}
        for key in weights.keys() & (inherited or {}).keys():
            weights[key].copy_((inherited or {})[key])

        searcher.begin(network)
        network.calibrate(store.batch(typical))
        phases = searcher.phases(
            network,
            router=model.router,
            pretext=self.pretext,
            head=head,
            learning_rate=settings["learning_rate"],
            generator=generator,
        )
        budget = self.batch_size, settings["max_epochs"]
        schedule = Schedule(store.sizes, *budget, seed, generator, model.AUTO_STEPS, step_fraction)
        history = train(module, phases, store, schedule, describe=model.describe, **loop)
        searcher.finish(network, model.router)
        network.freeze(store.batch(typical))
        if not all(tensor.isfinite().all() for tensor in network.buffers()):
            raise FloatingPointError("The embeddings are not finite. Try a lower learning_rate.")
        return Trained(model.eval(), history, weights)


@dataclass(frozen=True, eq=False)
class Trial:
    """Trains and scores architectures, in this process or another; see `search.trials.Evaluate`.

    Attributes
    ----------
    recipe : Recipe
    store : GraphStore or NodeStore
    seed : int
    scorer : callable or None
        Takes a model, in place of its own label-free score.
    """

    recipe: Recipe
    store: Any
    seed: int
    scorer: Callable[[Model], float] | None

    def __call__(
        self, architecture: Architecture, inherited: Weights, step_fraction: float
    ) -> tuple[float, Weights]:
        """Return the score and the trained weights."""
        store, typical = self.store, typical_samples(self.store, self.seed, TRIAL_SIZE)
        model, _, weights = self.recipe.train(
            store, DSGAS(objective=None), architecture, self.seed, typical, inherited, step_fraction
        )
        model.finish(store, typical)
        score = self.scorer(model.cpu()) if self.scorer else model.score(store.batch(typical))
        return score, {key: weight.cpu() for key, weight in weights.items()}


def typical_samples(store: Any, seed: int, size: int = CALIBRATION_SIZE) -> np.ndarray:
    """Return the positions of random samples that hold about `size` nodes plus edges."""
    order = np.random.default_rng(seed).permutation(len(store))
    return order[: max(split_by_size(store.sizes[order], size)[0].stop, 32)]
