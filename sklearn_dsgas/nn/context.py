"""The type of what a hand-written gradient keeps from its forward pass."""

from typing import Protocol

from torch import Tensor


class Context[Kept](Protocol):
    """torch's ``ctx``, with one value that is not a tensor in `kept`."""

    kept: Kept
    saved_tensors: tuple[Tensor, ...]
    needs_input_grad: tuple[bool, ...]

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Set `saved_tensors`."""

    def mark_non_differentiable(self, *outputs: Tensor) -> None:
        """Say that some outputs have no gradient."""
