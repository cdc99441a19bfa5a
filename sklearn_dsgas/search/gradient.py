"""Searchers that train one network: the steps that they share, and the two that do not search."""

from dataclasses import dataclass, field, replace
from numbers import Real
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from sklearn_dsgas.levels import TrainingData, typical_samples
from sklearn_dsgas.nn import Batch, Model, Seeded
from sklearn_dsgas.nn.counts import learn_subtrees
from sklearn_dsgas.objectives import Pretext
from sklearn_dsgas.objectives.redundancy import redundancy
from sklearn_dsgas.objectives.routing import imbalance, routed_loss
from sklearn_dsgas.parameters import Constraints, Interval, StrOptions
from sklearn_dsgas.search.base import Searcher
from sklearn_dsgas.search.evidence import (
    Choice,
    Choices,
    clarity_of,
    cover,
    given,
    options_of,
    with_start,
)
from sklearn_dsgas.search.labelled import LabelledProblem
from sklearn_dsgas.search.probe import choose_readout
from sklearn_dsgas.search.problem import Problem, Result, TrialTable
from sklearn_dsgas.spaces import Architecture, Kind, LayerStyle
from sklearn_dsgas.training import History, KeepBest, Phase, Schedule, train

SUBTREE_SIZE = 200_000
"""The nodes plus edges among which the common subtrees are found."""
OUTPUT_SAMPLES, OUTPUT_SIZE = 4096, 1_000_000
"""The most samples, and nodes plus edges, that the output map is fitted on."""
LEAST_TO_HOLD_OUT, PATIENCE = 32, 2
"""With so many samples, training stops after so many epochs that don't help the held-out ones."""
CHECK_SAMPLES = 64
START_LEAD = 3.0
"""The logit by which the choices of a given `start` lead."""

Weights = dict[tuple[str, tuple[int, ...]], Tensor]
"""Tensors by their name in the network and their shape."""


@dataclass(frozen=True, eq=False)
class Run:
    """What the steps of one training work on.

    Attributes
    ----------
    model : Model
    pretext : Pretext
    head : Module
        The task's own layers.
    learning_rate : float
        Adam's, for the weights.
    generator : torch.Generator
    module : ModuleDict
        All that is trained, and that a `Checkpoint` keeps.
    choices : dict of str to list of Choice
        The slots that are not mixtures.
    """

    model: Model
    pretext: Pretext
    head: nn.Module
    learning_rate: float
    generator: torch.Generator
    module: nn.ModuleDict = field(default_factory=nn.ModuleDict)
    choices: Choices = field(default_factory=dict)

    @torch.no_grad()
    def losses(self, batch: Batch) -> Tensor:
        """Return each factor's mean loss on the task, with the same random draws in every call."""
        generator = torch.Generator(batch.graph.device).manual_seed(0)
        return self.pretext.losses(self.model.network, self.head, batch, generator)[1][
            batch.samples
        ].mean(0)


@dataclass(kw_only=True, repr=False, eq=False)
class GradientSearch(Searcher):
    """Trains the weights on the pretext task. Subclasses add a step for the mixtures."""

    routing: bool = True
    decorrelation: float | str = "auto"
    start: Architecture | str | None = None

    _parameter_constraints: ClassVar[Constraints] = {
        "routing": ["boolean"],
        "decorrelation": [Interval(Real, 0, None, closed="left"), StrOptions({"auto"})],
        "start": [Architecture, None],
    }

    def run(self, problem: Problem) -> Result:
        """Train mixtures of all the options."""
        if free := [
            name for name, values in problem.candidates.settings.items() if len(values) > 1
        ]:
            raise ValueError(
                f"The space has several values for {', '.join(free)}, which a differentiable "
                "search can't mix. Set each on the estimator, or search by trials, as 'tpe' and "
                "'evolution' do."
            )
        return self.train(problem, None, self.first_choices(problem))[0]

    def first_choices(self, problem: Problem) -> Choices:
        """Return the choices that are made before training; the other slots are mixtures."""
        return choose_readout(problem, self.start)

    def train(
        self,
        problem: Problem,
        fixed: Architecture | None,
        choices: Choices | None = None,
        *,
        sample: np.ndarray | None = None,
        inherited: Weights | None = None,
        step_fraction: float = 1.0,
    ) -> tuple[Result, Weights]:
        """Build a model, train it, and freeze its statistics.

        Parameters
        ----------
        problem : Problem
        fixed : Architecture or None
            The only options to build; None builds all.
        choices : dict of str to list of Choice, optional
            Made before training, beside those of `fixed`.
        sample : ndarray, optional
            The only samples to measure statistics on, which saves time in a trial.
        inherited : dict, optional
            Weights to start from, wherever their names and shapes fit.
        step_fraction : float, default=1.0
            Run only this share of the steps.

        Returns
        -------
        result : Result
        weights : dict
            All that was trained but the logits, for a later trial to inherit.
        """
        store, seed, settings = problem.data.store, problem.seed, problem.settings(fixed)
        sizes = problem.level.calibration_size, SUBTREE_SIZE, OUTPUT_SIZE
        typical, counted, shown = (
            typical_samples(store, seed, size)[:OUTPUT_SAMPLES] if sample is None else sample
            for size in sizes
        )
        run = self._start(problem, fixed, (given(fixed.choices) if fixed else {}) | (choices or {}))
        model, weights = run.model, _inherit(run.module, run.model, inherited or {})
        if model.network.blueprint.counts:
            learn_subtrees(model, store.batch(counted))
        self.calibrate(run, store.batch(typical))

        budget = problem.batch_size, settings["max_epochs"]
        schedule = Schedule(
            store.sizes, *budget, seed, run.generator, problem.level.auto_steps, step_fraction
        )
        history = self._train(problem, run, schedule, typical[:CHECK_SAMPLES])
        data = self.final_data(problem.data, run)
        model.network.freeze(data.store.batch(typical))
        if not all(tensor.isfinite().all() for tensor in model.network.buffers()):
            raise FloatingPointError("The embeddings are not finite. Try a lower learning_rate.")
        problem.level.fit_output(model.eval(), data, shown)
        chosen = {name: settings[name] for name in problem.space.settings()}
        return Result(data.encoder, model, fixed, chosen, clarity_of(run.choices), history), weights

    def _start(self, problem: Problem, fixed: Architecture | None, choices: Choices) -> Run:
        """Build the untrained model on the device."""
        device, rate = problem.data.store.device, float(problem.settings(fixed)["learning_rate"])
        with Seeded(torch.Generator().manual_seed(problem.seed)):
            model = problem.build(fixed, options_of(choices))
            head = problem.pretext.make_head(model.network)
        problem.level.initialise(model.network, problem.data, problem.seed)
        module = nn.ModuleDict({"model": model, "head": head}).to(device, torch.float32)
        if isinstance(self.start, Architecture):
            leaning = {slot: row for slot, row in self.start.choices.items() if slot not in choices}
            model.network.choose(leaning, START_LEAD)
        return Run(model, problem.pretext, head, rate, torch.Generator(device), module, choices)

    def _train(self, problem: Problem, run: Run, schedule: Schedule, some: np.ndarray) -> History:
        """Run the steps, and `finish` on held-out samples if there are any, or else on `some`."""
        store, options, network = problem.data.store, problem.loop, run.model.network
        # A chosen network is good before it is trained, so training goes on only while it helps.
        stops = (
            problem.layers is LayerStyle.PER_FACTOR
            and run.choices.keys() >= network.slots.keys() - {Kind.INPUT}
            and schedule.max_epochs == "auto"
            and len(store) >= LEAST_TO_HOLD_OUT
        )
        if stops:
            narrower = int(problem.level.defaults["hidden_size"]) // network.blueprint.hidden_size
            schedule, some = schedule.hold_out(problem.level.short_steps * min(max(narrower, 1), 4))
        check = store.batch(some)

        def valid_loss() -> float:
            return float(run.losses(check).mean())

        def describe() -> dict[str, object]:
            return self.describe(run) | ({"valid_loss": valid_loss()} if stops else {})

        if stops:
            options = replace(
                options, callbacks=[*options.callbacks, KeepBest(valid_loss(), PATIENCE)]
            )
        history = train(run.module, self.phases(run), store, schedule, describe, options)
        self.finish(run, check if history else None)
        return history

    def describe(self, run: Run) -> dict[str, object]:
        """Return the mixtures that are being trained, for an epoch's record."""
        return run.model.describe()

    def calibrate(self, run: Run, batch: Batch) -> None:
        """Put the options on one scale, before the first step."""
        run.model.network.calibrate(batch)

    def phases(self, run: Run) -> list[Phase]:
        """Return the steps that alternate on each batch; first that of the weights (Eq. 9)."""
        network, router, pretext = run.model.network, run.model.router, run.pretext
        # Blocks that are separated afterwards need no penalty, which would only cost accuracy.
        automatic = 0.0 if network.blueprint.separates else pretext.DECORRELATION
        decorrelation = float(automatic if self.decorrelation == "auto" else self.decorrelation)

        def loss(batch: Batch) -> Tensor:
            z, losses = pretext.losses(network, run.head, batch, run.generator)
            penalty = decorrelation * redundancy(z) if decorrelation else 0
            if not self.routing:
                return losses.mean() + penalty
            proba = run.model.proba(z, batch)
            return routed_loss(losses, proba) + imbalance(proba) + penalty

        weights = [*network.weights().values(), *router.parameters(), *run.head.parameters()]
        replayable = network.is_replayable and vars(type(pretext)).get("REPLAYABLE", False)
        return [Phase("train", loss, weights, run.learning_rate, replayable=replayable)]

    def final_data(self, data: TrainingData, run: Run) -> TrainingData:
        """Return the data as the trained model will see it."""
        return data

    def finish(self, run: Run, check: Batch | None) -> None:
        """Put the model into its final form, after the last step; `check` is to judge it on."""
        if not self.routing:
            run.model.router.prototypes.data.zero_()  # Equal shares, as in training.


@dataclass(kw_only=True, repr=False, eq=False)
class NoSearch(GradientSearch):
    """The control: draw each factor's architecture at random, and train it.

    Parameters
    ----------
    routing, decorrelation
        As in `DSGAS`.
    start : Architecture, optional
        Its choices are kept, as far as the space offers them.
    """

    def first_choices(self, problem: Problem) -> Choices:
        """Draw all choices that `start` does not give; every input still reaches some factor."""
        rng, slots = np.random.default_rng([problem.seed, 2]), problem.slots(None)
        drawn = {name: rng.choice(options, problem.k).tolist() for name, options in slots.items()}
        choices = given(drawn)
        for slot in slots.of(Kind.INPUT):
            losses = {option: rng.random(problem.k) for option in slot.options}
            covering = cover(choices[slot.name], problem.data.store.layout.required, losses)
            choices[slot.name] = [Choice(choice.option) for choice in covering]
        return with_start(choices, self.start, slots)

    def choose_with_labels(self, problem: LabelledProblem) -> tuple[Architecture, TrialTable]:
        """Draw every choice, the depth and the width."""
        rng, space = np.random.default_rng([problem.seed, 2]), problem.space
        sizes = {name: int(rng.choice(values)) for name, values in space.settings().items()}
        slots = space.slots(sizes["n_layers"])
        drawn = given({name: [rng.choice(options)] for name, options in slots.items()})
        return Architecture(options_of(with_start(drawn, self.start, slots)), sizes), {}


@dataclass(repr=False, eq=False)
class FixedArchitecture(Searcher):
    """Trains an `Architecture` as it is."""

    architecture: Architecture

    def run(self, problem: Problem) -> Result:
        """Train the architecture."""
        return NoSearch().train(problem, self.architecture)[0]

    def choose_with_labels(self, problem: LabelledProblem) -> tuple[Architecture, TrialTable]:
        """Return the architecture."""
        return self.architecture, {}

    def space_name(self, named: str) -> str:
        """Return the space whose slots the architecture has."""
        return self.architecture.space


def _inherit(module: nn.Module, model: Model, inherited: Weights) -> Weights:
    """Copy the inherited weights that fit into the module, and return views of all its own."""
    logits = set(model.network.logits.values())
    named = module.named_parameters()
    weights = {(name, tuple(p.shape)): p.detach() for name, p in named if p not in logits}
    for key in weights.keys() & inherited.keys():
        weights[key].copy_(inherited[key])
    return weights
