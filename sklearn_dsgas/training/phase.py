"""What one training step is made of."""

from collections.abc import Callable
from dataclasses import dataclass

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
    max_samples : int, optional
        Use only so many samples of each batch.
    """

    name: str
    loss: Callable[[Batch], Tensor]
    parameters: list[nn.Parameter]
    learning_rate: float
    max_samples: int | None = None
