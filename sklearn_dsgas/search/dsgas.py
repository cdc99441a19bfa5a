"""Algorithm 1: train the weights on the routed task, and the mixtures on the contrast."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import ClassVar

from torch import Tensor

from sklearn_dsgas.nn import Batch
from sklearn_dsgas.objectives.contrast import contrast_loss
from sklearn_dsgas.parameters import Constraints, Interval, StrOptions, check_names
from sklearn_dsgas.search.augmentations import AUGMENTATIONS, Augmenter
from sklearn_dsgas.search.darts import MixtureSearch
from sklearn_dsgas.search.evidence import Choices
from sklearn_dsgas.search.gradient import Run
from sklearn_dsgas.search.labelled import LabelledProblem
from sklearn_dsgas.search.probe import Probe
from sklearn_dsgas.search.problem import Problem, TrialTable
from sklearn_dsgas.search.race import Race
from sklearn_dsgas.search.ties import Ties
from sklearn_dsgas.spaces import Architecture, LayerStyle
from sklearn_dsgas.training import Phase


@dataclass(kw_only=True, repr=False, eq=False)
class DSGAS(MixtureSearch):
    """The searcher of Zhang et al. (2023), from a start that the data choose.

    Untrained probes give each factor its input, operations, pooling and counts. Algorithm 1 then
    trains the weights, and its contrast trains mixtures of the operations that tied. One of those
    replaces the cheapest only if it lowers the task's loss, on held-out samples where there are
    any. With ``readout="searched"``, the space ``"autognn"``, a `start` or
    ``objective="pretext"``, the layers are and stay mixtures.

    Parameters
    ----------
    objective : {"contrast", "pretext"} or None, default="contrast"
        What the mixtures are trained on: Eq. 12, the weights' own loss (the paper's ablation
        without contrastive search), or nothing.
    routing : bool, default=True
        Weigh each factor's loss by p(k | G) (Eq. 9), and not equally.
    decorrelation : float or "auto", default="auto"
        The weight of a penalty on the CKA between factors, which the paper does not have.
        ``"auto"`` is 0 with ``readout="wide"``, whose blocks are separated after training.
        Otherwise it follows the task: 1 for `Patterns`, 0.3 for `GraphCL`, and 0 for the rest.
    augmentations : sequence of str, default=all
        Some of ``"operations"``, ``"weights"`` and ``"embeddings"``; each step draws one.
    temperature_range, weight_ratio, dropout : float, default=1.1, 0.1, 0.05
        The strengths of the three augmentations: the paper's r1, r2 and r3.
    temperature : float, default=0.2
        Divides the similarities of Eq. 10.
    learning_rate : float, default=0.01
        Adam's, for the mixtures.
    batch_share : float, default=0.25
        The part of each batch that the mixtures' step uses; it has few parameters to fit.
    equal_scales : bool, default=True
        Put a slot's options on one scale before training. The paper does not, and then sums
        outweigh the rest, whatever the mixtures say.
    start : Architecture or "random", optional
        The mixtures start out leaning to an architecture's choices, as far as the space offers
        them, or at random as in the paper. By default the data choose.

    See Also
    --------
    DARTS, Gumbel, Trials, NoSearch : The other searchers.

    References
    ----------
    Zhang, Wang, Zhang, Shen, Shen and Zhu, "Unsupervised Graph Neural Architecture Search with
    Disentangled Self-supervision", NeurIPS 2023.
    """

    objective: str | None = "contrast"
    augmentations: Sequence[str] = AUGMENTATIONS
    temperature_range: float = 1.1
    weight_ratio: float = 0.1
    dropout: float = 0.05
    temperature: float = 0.2

    _parameter_constraints: ClassVar[Constraints] = {
        "objective": [StrOptions({"contrast", "pretext"}), None],
        **MixtureSearch._parameter_constraints,
        "start": [Architecture, StrOptions({"random"}), None],
        "augmentations": [list, tuple],
        "temperature_range": [Interval(Real, 1, None, closed="left")],
        "weight_ratio": [Interval(Real, 0, 1, closed="both")],
        "dropout": [Interval(Real, 0, 1, closed="left")],
        "temperature": [Interval(Real, 0, None, closed="neither")],
    }

    def check(self) -> None:
        """Raise an error that names the first invalid parameter."""
        super().check()
        check_names(self, "augmentations", AUGMENTATIONS)

    def choose_with_labels(self, problem: LabelledProblem) -> tuple[Architecture, TrialTable]:
        """Try a few unlike networks, and then single changes to the best; see `Race`."""
        return Race(problem).run()

    def first_choices(self, problem: Problem) -> Choices:
        """Let the data choose all slots, unless the start is another or the network the paper's."""
        if (
            self.start is not None
            or self.objective == "pretext"
            or problem.layers is not LayerStyle.PER_FACTOR
        ):
            return super().first_choices(problem)
        probe = Probe(problem)
        readout = probe.choose_readout()
        return readout | probe.choose_layers(readout)

    def _measure(self, run: Run, batch: Batch) -> None:
        """Put the options on one scale, those that tied with the chosen ones too."""
        network = run.model.network
        if not (self.objective == "contrast" and run.choices.keys() == network.slots.keys()):
            return network.calibrate(batch)
        run.module["ties"] = ties = Ties(network, run.choices)
        return network.calibrate(batch, ties.mixture(network))

    def phases(self, run: Run) -> list[Phase]:
        """Return the steps that alternate on each batch."""
        [weights], network, ties = super().phases(run), run.model.network, _ties(run)
        strengths = self.temperature_range, self.weight_ratio, self.dropout
        augmented = Augmenter(tuple(self.augmentations), *strengths, run.generator)
        mix = partial(ties.mixture, network) if ties else network.mixture

        def contrast(batch: Batch) -> Tensor:
            return contrast_loss(
                network(batch, mix()), augmented(network, batch, mix), self.temperature
            )

        if self.objective == "contrast":
            return [
                weights,
                self.mixture_phase(contrast, (ties or network).logits, network.is_replayable),
            ]
        if self.objective == "pretext":
            return [weights, self.mixture_phase(weights.loss, network.logits, weights.replayable)]
        return [weights]

    def describe(self, run: Run) -> dict[str, object]:
        """Return the mixtures that the contrast trains, for an epoch's record."""
        ties = _ties(run)
        return run.model.describe(ties.mixture(run.model.network) if ties else None)

    def finish(self, run: Run, check: Batch | None) -> None:
        """Settle the ties."""
        super().finish(run, check)
        if check and (ties := _ties(run)):
            ties.settle(run.model.network, run.choices, partial(run.losses, check))


def _ties(run: Run) -> Ties | None:
    return next((module for module in run.module.values() if isinstance(module, Ties)), None)
