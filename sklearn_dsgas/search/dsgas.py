"""Algorithm 1: train the weights on the routed task, and the mixtures on the contrast."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from sklearn_dsgas.nn import Batch, SuperNetwork
from sklearn_dsgas.objectives import Pretext
from sklearn_dsgas.parameters import Interval, Parameters, StrOptions, check_names
from sklearn_dsgas.search.augmentations import AUGMENTATIONS, Augmenter
from sklearn_dsgas.search.contrast import contrast_loss
from sklearn_dsgas.search.redundancy import redundancy
from sklearn_dsgas.search.routing import Router, imbalance, routed_loss
from sklearn_dsgas.spaces import Architecture
from sklearn_dsgas.training import Phase

_START_LEAD = 3.0
_LEAST_SAMPLES = 16


@dataclass(kw_only=True, repr=False, eq=False)
class DSGAS(Parameters):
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
    """

    objective: str | None = "contrast"
    routing: bool = True
    decorrelation: float | str = "auto"
    augmentations: Sequence[str] = AUGMENTATIONS
    temperature_range: float = 1.1
    weight_ratio: float = 0.1
    dropout: float = 0.05
    temperature: float = 0.2
    learning_rate: float = 0.01
    batch_share: float = 0.25
    start: Architecture | None = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "objective": [StrOptions({"contrast", "pretext"}), None],
        "routing": ["boolean"],
        "decorrelation": [Interval(Real, 0, None, closed="left"), StrOptions({"auto"})],
        "augmentations": [list, tuple],
        "temperature_range": [Interval(Real, 1, None, closed="left")],
        "weight_ratio": [Interval(Real, 0, 1, closed="both")],
        "dropout": [Interval(Real, 0, 1, closed="left")],
        "temperature": [Interval(Real, 0, None, closed="neither")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "batch_share": [Interval(Real, 0, 1, closed="right")],
        "start": [Architecture, None],
    }

    def check(self) -> None:
        """Raise an error that names the first invalid parameter."""
        super().check()
        check_names(self, "augmentations", AUGMENTATIONS)

    def begin(self, network: SuperNetwork) -> None:
        """Set the mixtures' start."""
        network.choose(self.start.choices if self.start else {}, _START_LEAD)

    def phases(
        self,
        network: SuperNetwork,
        *,
        router: Router,
        pretext: Pretext,
        head: nn.Module,
        learning_rate: float,
        generator: torch.Generator,
    ) -> list[Phase]:
        """Return the steps that alternate on each batch."""
        automatic = self.decorrelation == "auto"
        decorrelation = float(pretext.DECORRELATION if automatic else self.decorrelation)
        strengths = self.temperature_range, self.weight_ratio, self.dropout
        augmented = Augmenter(tuple(self.augmentations), *strengths, generator)

        def weight_loss(batch: Batch) -> Tensor:
            z, losses = pretext.losses(network, head, batch, generator)
            penalty = decorrelation * redundancy(z) if decorrelation else 0
            if not self.routing:
                return losses.mean() + penalty
            proba = router(z, network.mixture())
            return routed_loss(losses, proba) + imbalance(proba) + penalty

        def contrast(batch: Batch) -> Tensor:
            return contrast_loss(network(batch), augmented(network, batch), self.temperature)

        weights = [*network.weights().values(), *router.parameters(), *head.parameters()]
        # A layer of the user's own selects edges by a mask, which waits for the device.
        fused = not network.blueprint.own_layers
        replayable = fused and pretext.REPLAYABLE
        phases = [Phase("train", weight_loss, weights, learning_rate, replayable=replayable)]
        if self.objective:
            loss = contrast if self.objective == "contrast" else weight_loss
            logits = list(network.logits.parameters())
            replayable = fused if loss is contrast else replayable
            phases.append(Phase("search", loss, logits, self.learning_rate, self._part, replayable))
        return phases

    def finish(self, network: SuperNetwork, router: Router) -> None:
        """Settle what the search leaves behind."""
        if not self.routing:
            router.prototypes.data.zero_()  # Equal shares, as in training.

    def _part(self, index: np.ndarray) -> np.ndarray:
        return index[: max(round(self.batch_share * len(index)), _LEAST_SAMPLES)]
