"""Searchers that train one network: the steps that they share, and the two that do not search."""

from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from sklearn_dsgas.levels import typical_samples
from sklearn_dsgas.nn import Batch, Model, Seeded
from sklearn_dsgas.objectives import Pretext
from sklearn_dsgas.objectives.redundancy import redundancy
from sklearn_dsgas.objectives.routing import imbalance, routed_loss
from sklearn_dsgas.parameters import Constraints, Interval, StrOptions
from sklearn_dsgas.search.base import Searcher
from sklearn_dsgas.search.problem import Problem, Result
from sklearn_dsgas.spaces import Architecture
from sklearn_dsgas.training import Phase, Schedule, train

CALIBRATION_SIZE = 200_000
"""The nodes plus edges from which a network's statistics are measured."""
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
    """

    model: Model
    pretext: Pretext
    head: nn.Module
    learning_rate: float
    generator: torch.Generator


@dataclass(kw_only=True, repr=False, eq=False)
class GradientSearch(Searcher):
    """Trains the weights on the pretext task. Subclasses add a step for the mixtures."""

    routing: bool = True
    decorrelation: float | str = "auto"
    start: Architecture | None = None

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
        return self.train(problem, None)[0]

    def train(
        self,
        problem: Problem,
        fixed: Architecture | None,
        *,
        typical: np.ndarray | None = None,
        inherited: Weights | None = None,
        step_fraction: float = 1.0,
    ) -> tuple[Result, Weights]:
        """Build a model, train it, and freeze its statistics.

        Parameters
        ----------
        problem : Problem
        fixed : Architecture or None
            The only options to build; None builds all.
        typical : ndarray, optional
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
        index = np.arange(len(store)) if typical is None else typical
        typical = typical_samples(store, seed, CALIBRATION_SIZE) if typical is None else typical
        with Seeded(torch.Generator().manual_seed(seed)):
            model = problem.build(fixed)
            head = problem.pretext.make_head(model.network)
        module = nn.ModuleDict({"model": model, "head": head}).to(store.device, torch.float32)
        network, weights = model.network, _inherit(module, model, inherited or {})

        network.choose(self.start.choices if self.start else {}, START_LEAD)
        network.calibrate(store.batch(typical))
        generator = torch.Generator(store.device)
        run = Run(model, problem.pretext, head, float(settings["learning_rate"]), generator)
        budget = problem.batch_size, settings["max_epochs"]
        schedule = Schedule(
            store.sizes, *budget, seed, generator, problem.level.auto_steps, step_fraction
        )
        history = train(module, self.phases(run), store, schedule, model.describe, problem.loop)
        self.finish(run)
        network.freeze(store.batch(typical))
        if not all(tensor.isfinite().all() for tensor in network.buffers()):
            raise FloatingPointError("The embeddings are not finite. Try a lower learning_rate.")
        problem.level.fit_output(model.eval(), problem.data, index)
        chosen = {name: settings[name] for name in problem.space.settings()}
        return Result(model, fixed, chosen, history), weights

    def phases(self, run: Run) -> list[Phase]:
        """Return the steps that alternate on each batch; first that of the weights (Eq. 9)."""
        network, router, pretext = run.model.network, run.model.router, run.pretext
        automatic = self.decorrelation == "auto"
        decorrelation = float(pretext.DECORRELATION if automatic else self.decorrelation)

        def loss(batch: Batch) -> Tensor:
            z, losses = pretext.losses(network, run.head, batch, run.generator)
            penalty = decorrelation * redundancy(z) if decorrelation else 0
            if not self.routing:
                return losses.mean() + penalty
            proba = run.model.proba(z, batch)
            return routed_loss(losses, proba) + imbalance(proba) + penalty

        weights = [*network.weights().values(), *router.parameters(), *run.head.parameters()]
        replayable = network.is_replayable and pretext.REPLAYABLE
        return [Phase("train", loss, weights, run.learning_rate, replayable=replayable)]

    def finish(self, run: Run) -> None:
        """Put the model into its final form, after the last step."""
        if not self.routing:
            run.model.router.prototypes.data.zero_()  # Equal shares, as in training.


@dataclass(kw_only=True, repr=False, eq=False)
class NoSearch(GradientSearch):
    """The control: train the weights, and leave the mixtures at their random start.

    Parameters
    ----------
    routing, decorrelation, start
        As in `DSGAS`.
    """


@dataclass(repr=False, eq=False)
class FixedArchitecture(Searcher):
    """Trains an `Architecture` as it is."""

    architecture: Architecture

    def run(self, problem: Problem) -> Result:
        """Train the architecture."""
        return NoSearch().train(problem, self.architecture)[0]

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
