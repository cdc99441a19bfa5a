"""What a pretext task provides."""

from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor, nn

from sklearn_dsgas.levels import LevelName
from sklearn_dsgas.nn import Batch, SuperNetwork
from sklearn_dsgas.parameters import Parameters


class Pretext(Parameters, ABC):
    """A label-free task, with one loss for each sample and factor (Eq. 8).

    Subclass it, and pass an instance as ``pretext``, to train on a task of your own.
    """

    LEVEL: ClassVar[LevelName | None] = None
    """``"graphs"`` or ``"nodes"``, if the task suits only one kind of sample."""
    REPLAYABLE = False
    """Whether `losses` never waits for the device, so that a CUDA graph can capture it.

    It is not inherited: each class says so for itself.
    """
    DECORRELATION = 0.0
    """The weight of the penalty on redundant factors that suits this task; see `DSGAS`."""

    def make_head(self, network: SuperNetwork) -> nn.Module:
        """Build the layers that only the task needs; they are trained, then discarded."""
        return nn.Identity()

    @abstractmethod
    def losses(
        self, network: SuperNetwork, head: nn.Module, batch: Batch, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Run the task on a batch.

        Parameters
        ----------
        network : SuperNetwork
        head : Module
            From `make_head`.
        batch : Batch
        generator : torch.Generator
            The only source of randomness.

        Returns
        -------
        z : Tensor of shape (k, n_samples, width)
            The embeddings, for routing.
        losses : Tensor of shape (n_samples, k)
        """
