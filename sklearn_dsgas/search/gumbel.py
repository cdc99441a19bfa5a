"""A differentiable search that trains on sampled architectures."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import torch
from torch import Tensor

from sklearn_dsgas.nn import Batch, SuperNetwork
from sklearn_dsgas.parameters import StrOptions
from sklearn_dsgas.search.dsgas import DSGAS
from sklearn_dsgas.search.routing import Router
from sklearn_dsgas.training import Phase


@dataclass(kw_only=True, repr=False, eq=False)
class Gumbel(DSGAS):
    """Draw one option a slot in each step, and keep the likeliest (the survey's Eq. 17.4).

    The groups of features stay mixed.

    Parameters
    ----------
    temperature : float, default=1.0
        Of the Gumbel-softmax that gives the draws a gradient.
    objective : {"pretext"} or None, default="pretext"
    routing : bool, default=False
    decorrelation, learning_rate, batch_share, start
        As in `DSGAS`, whose augmentations it has no use for.
    """

    objective: str | None = "pretext"
    routing: bool = False
    temperature: float = 1.0

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **DSGAS._parameter_constraints,
        "objective": [StrOptions({"pretext"}), None],
    }

    def phases(self, network: SuperNetwork, *, generator: torch.Generator, **rest: Any) -> Any:
        """Return the steps that alternate on each batch."""

        def sampled(phase: Phase, batch: Batch) -> Tensor:
            with network.sampled(self.temperature, generator):
                return phase.loss(batch)

        phases = super().phases(network, generator=generator, **rest)
        return [replace(phase, loss=partial(sampled, phase)) for phase in phases]

    def finish(self, network: SuperNetwork, router: Router) -> None:
        """Keep the likeliest options: the weights have never seen a blend."""
        super().finish(network, router)
        network.choose({slot: row for slot, row in network.heaviest().items() if slot != "input"})
