"""What one training step is made of."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from sklearn_dsgas.nn import Batch


@dataclass(frozen=True, eq=False)
class Phase:
    """One update of some parameters by Adam, made once for each batch.

    Attributes
    ----------
    name : str
        The history records the loss as ``f"{name}_loss"``.
    loss : callable
        Takes a `Batch` and returns a scalar tensor.
    parameters : list of Parameter
        The only parameters that get gradients and change.
    learning_rate : float
    share : float, default=1.0
        Use only this part of each batch, but 16 samples at least.
    """

    name: str
    loss: Callable[[Batch], Tensor]
    parameters: list[nn.Parameter]
    learning_rate: float
    share: float = 1.0

    def part(self, index: np.ndarray) -> np.ndarray:
        """Return the samples of a batch that this phase uses."""
        return index[: max(round(self.share * len(index)), 16)]
