"""Weighted sums of options."""

from collections.abc import Callable, Iterable

from torch import Tensor, nn

Mixture = dict[str, Tensor]
"""For each slot, the factors' weights on its options, of shape (k, n_options)."""


def mix(alpha: Tensor, outputs: Iterable[Tensor]) -> Tensor:
    """Sum outputs of shape (k, ...) or (1, ...), with weights of shape (k, n_options)."""
    pairs = zip(alpha.T, outputs, strict=True)
    first, *others = (out * share.view(-1, *[1] * (out.ndim - 1)) for share, out in pairs)
    return sum(others, first)


def by_name(options: Iterable[str], make: Callable[[str], nn.Module]) -> nn.ModuleDict:
    """Build a slot's options under keys that hold in any network, so weights can be handed on."""
    return nn.ModuleDict({f"option_{name}".replace(".", "_"): make(name) for name in options})
