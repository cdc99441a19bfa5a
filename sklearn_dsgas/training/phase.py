"""What one training step is made of."""

from collections.abc import Callable, Sequence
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
        With `matrices`, the only parameters that get gradients and change.
    learning_rate : float
    select : callable, optional
        Takes the positions of a batch's samples, and returns those for this phase to use.
    replayable : bool, default=False
        Whether `loss` never waits for the device, so that a CUDA graph can capture it.
    decay : float, default=0.0
        The share by which the parameters shrink in a step at the full rate.
    matrices : sequence of Parameter, optional
        Further parameters, square and of one size, that `Muon` updates.
    matrix_decay : float, default=0.0
    """

    name: str
    loss: Callable[[Batch], Tensor]
    parameters: list[nn.Parameter]
    learning_rate: float
    select: Callable[[np.ndarray], np.ndarray] = np.asarray
    replayable: bool = False
    decay: float = 0.0
    matrices: Sequence[nn.Parameter] = ()
    matrix_decay: float = 0.0
