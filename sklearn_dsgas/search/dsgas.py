"""Algorithm 1: train the weights on the routed task, and the mixtures on the contrast."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

from torch import Tensor

from sklearn_dsgas.nn import Batch
from sklearn_dsgas.objectives.contrast import contrast_loss
from sklearn_dsgas.parameters import Constraints, Interval, StrOptions, check_names
from sklearn_dsgas.search.augmentations import AUGMENTATIONS, Augmenter
from sklearn_dsgas.search.darts import MixtureSearch
from sklearn_dsgas.search.gradient import Run
from sklearn_dsgas.training import Phase


@dataclass(kw_only=True, repr=False, eq=False)
class DSGAS(MixtureSearch):
    """The searcher of Zhang et al. (2023).

    Parameters
    ----------
    objective : {"contrast", "pretext"} or None, default="contrast"
        What the mixtures are trained on: Eq. 12, the weights' own loss (the paper's ablation
        without contrastive search), or nothing.
    routing : bool, default=True
        Weigh each factor's loss by p(k | G) (Eq. 9), and not equally.
    decorrelation : float or "auto", default="auto"
        The weight of a penalty on the CKA between factors, which the paper does not have.
        ``"auto"`` follows the task: 1 for `Patterns`, 0.3 for `GraphCL`, and otherwise 0.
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
    start : Architecture, optional
        The mixtures start out leaning to its choices, as far as the space offers them.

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

    def phases(self, run: Run) -> list[Phase]:
        """Return the steps that alternate on each batch."""
        [weights], network = super().phases(run), run.model.network
        strengths = self.temperature_range, self.weight_ratio, self.dropout
        augmented = Augmenter(tuple(self.augmentations), *strengths, run.generator)

        def contrast(batch: Batch) -> Tensor:
            return contrast_loss(network(batch), augmented(network, batch), self.temperature)

        if self.objective == "contrast":
            return [weights, self.mixture_phase(run, contrast, network.is_replayable)]
        if self.objective == "pretext":
            return [weights, self.mixture_phase(run, weights.loss, weights.replayable)]
        return [weights]
