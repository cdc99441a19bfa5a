"""Weighted sums of options."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from torch import Tensor, nn


class Mixture(dict[str, Tensor]):
    """For each slot, the factors' weights on its options, of shape (k, n_options).

    Parameters
    ----------
    weights : mapping of str to Tensor
    support : mapping of str to list of int, optional
        For some slots, the only options with any weight. A layer can then skip the others without
        asking the device.
    """

    def __init__(
        self, weights: Mapping[str, Tensor], support: Mapping[str, list[int]] | None = None
    ) -> None:
        super().__init__(weights)
        self.support = support or {}

    def used(self, slot: str) -> Sequence[int]:
        """Return the positions of the options that some factor may have."""
        return self.support.get(slot, range(self[slot].shape[1]))


def mix(alpha: Tensor, outputs: Iterable[Tensor]) -> Tensor:
    """Sum outputs of shape (k, ...) or (1, ...), with weights of shape (k, n_options)."""
    pairs = zip(alpha.T, outputs, strict=True)
    first, *others = (out * share.view(-1, *[1] * (out.ndim - 1)) for share, out in pairs)
    return sum(others, first)


def by_name(options: Iterable[str], make: Callable[[str], nn.Module]) -> nn.ModuleDict:
    """Build a slot's options under keys that hold in any network, so weights can be handed on."""
    return nn.ModuleDict({f"option_{name}".replace(".", "_"): make(name) for name in options})
