"""Differentiable searches whose mixtures learn the weights' own task."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from numbers import Real
from typing import ClassVar

import numpy as np
from torch import Tensor, nn

from sklearn_dsgas.nn import Batch, Predictor
from sklearn_dsgas.nn.scales import Scales
from sklearn_dsgas.parameters import Constraints, Interval, StrOptions
from sklearn_dsgas.search.gradient import GradientSearch, Run
from sklearn_dsgas.search.labelled import LabelledProblem, Mixing
from sklearn_dsgas.search.problem import TrialTable
from sklearn_dsgas.search.race import Race
from sklearn_dsgas.spaces import Architecture, Kind
from sklearn_dsgas.training import Phase

LEAST_SAMPLES = 16


@dataclass(kw_only=True, repr=False, eq=False)
class MixtureSearch(GradientSearch):
    """Alternates the weights' step with one for the mixtures."""

    learning_rate: float = 0.01
    batch_share: float = 0.25
    equal_scales: bool = True

    _parameter_constraints: ClassVar[Constraints] = {
        **GradientSearch._parameter_constraints,
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "batch_share": [Interval(Real, 0, 1, closed="right")],
        "equal_scales": ["boolean"],
    }

    def calibrate(self, run: Run, batch: Batch) -> None:
        """Put the inputs on one scale, and with `equal_scales` the options too."""
        self._measure(run, batch)
        network = run.model.network
        parts = (
            () if self.equal_scales else chain(network.stages.modules(), network.readout.modules())
        )
        for scales in (part for part in parts if isinstance(part, Scales)):
            scales.values.fill_(1)

    def _measure(self, run: Run, batch: Batch) -> None:
        super().calibrate(run, batch)

    def mixture_phase(
        self, loss: Callable[[Batch], Tensor], logits: nn.ParameterDict, replayable: bool
    ) -> Phase:
        """Return the step that trains the logits on `loss`, on a part of each batch."""
        return Phase("search", loss, [*logits.values()], self.learning_rate, self._part, replayable)

    def _part(self, index: np.ndarray) -> np.ndarray:
        return index[: max(round(self.batch_share * len(index)), LEAST_SAMPLES)]


@dataclass(kw_only=True, repr=False, eq=False)
class DARTS(MixtureSearch):
    """Train the weights and the mixtures in turn on the pretext loss: first-order DARTS.

    Parameters
    ----------
    routing : bool, default=False
    decorrelation, learning_rate, batch_share, equal_scales
        As in `DSGAS`.
    start : Architecture, optional
        The mixtures start out leaning to its choices; by default they start at random.

    See Also
    --------
    Gumbel : The same on sampled architectures.

    References
    ----------
    Liu, Simonyan and Yang, "DARTS: Differentiable Architecture Search", ICLR 2019.
    """

    routing: bool = False

    def choose_with_labels(self, problem: LabelledProblem) -> tuple[Architecture, TrialTable]:
        """Train mixtures of inputs and of operations on the validation part (Algorithm 2).

        The other choices can't be mixed. They are those of `start`, or of the best of a few trials.
        """
        start, trials = (
            (self.start, {})
            if isinstance(self.start, Architecture)
            else Race(problem).run(with_changes=False)
        )
        predictor = problem.build(start, mixed=(Kind.INPUT, Kind.AGGREGATION))
        budget = problem.budget.trial(problem.store.sizes[: problem.n_train])
        problem.train(predictor, budget, mixing=self._mixing())
        return Architecture(self._discretise(problem, predictor), start.settings), trials

    def _discretise(self, problem: LabelledProblem, predictor: Predictor) -> dict[str, list[str]]:
        """Keep the option that validation misses most (Wang et al. 2021).

        The heaviest can be a useless one, whose own weights have learnt to silence it.
        """
        network = predictor.network
        choices = network.heaviest()

        def loss_without(slot: str, option: str) -> float:
            with network.without(slot, network.slots[slot].index(option)):
                return problem.valid_loss(predictor)

        for slot, options in network.slots.items():
            if len(options) > 1 and not problem.is_late:
                choices[slot] = [max(options, key=partial(loss_without, slot))]
        return choices

    def _mixing(self) -> Mixing:
        return Mixing(self.learning_rate)

    def phases(self, run: Run) -> list[Phase]:
        """Return the two steps that alternate on each batch."""
        [weights] = super().phases(run)
        return [
            weights,
            self.mixture_phase(weights.loss, run.model.network.logits, weights.replayable),
        ]


@dataclass(kw_only=True, repr=False, eq=False)
class Gumbel(DARTS):
    """Draw one option a slot in each step, and keep the likeliest (the survey's Eq. 17.4).

    Parameters
    ----------
    temperature : float, default=1.0
        Of the Gumbel-softmax that gives the draws a gradient.
    objective : {"pretext"} or None, default="pretext"
        None leaves the options' chances as they start.
    routing, decorrelation, learning_rate, batch_share, equal_scales, start
        As in `DARTS`.

    See Also
    --------
    DARTS : The same on mixtures.

    References
    ----------
    Jang, Gu and Poole, "Categorical Reparameterization with Gumbel-Softmax", ICLR 2017.
    """

    objective: str | None = "pretext"
    temperature: float = 1.0

    _parameter_constraints: ClassVar[Constraints] = {
        **DARTS._parameter_constraints,
        "objective": [StrOptions({"pretext"}), None],
        "temperature": [Interval(Real, 0, None, closed="neither")],
    }

    def phases(self, run: Run) -> list[Phase]:
        """Return the steps that alternate on each batch."""

        def sampled(phase: Phase, batch: Batch) -> Tensor:
            with run.model.network.sampled(self.temperature, run.generator):
                return phase.loss(batch)

        phases = super().phases(run)[: 2 if self.objective else 1]
        return [replace(phase, loss=partial(sampled, phase)) for phase in phases]

    def finish(self, run: Run, check: Batch | None) -> None:
        """Keep the likeliest options: the weights have never seen a blend."""
        super().finish(run, check)
        network = run.model.network
        network.choose(network.heaviest())

    def _mixing(self) -> Mixing:
        return Mixing(self.learning_rate, lambda net, rng: net.sampled(self.temperature, rng))

    def _discretise(self, problem: LabelledProblem, predictor: Predictor) -> dict[str, list[str]]:
        return predictor.network.heaviest()
