"""Weighted sums of options."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from torch import Tensor, nn

Support = Mapping[str, list[list[int]]]


class Mixture(dict[str, Tensor]):
    """For each slot, the factors' weights on its options, of shape (k, n_options).

    Parameters
    ----------
    weights : mapping of str to Tensor
    support : mapping of str to list of list of int, optional
        For some slots, each factor's only options with any weight. A layer can then skip the others
        without asking the device.
    factors : slice, optional
        Which of the network's factors these are.
    """

    def __init__(
        self,
        weights: Mapping[str, Tensor],
        support: Support | None = None,
        factors: slice = slice(None),
    ) -> None:
        super().__init__(weights)
        self.support, self.factors = support or {}, factors

    def used(self, slot: str) -> Sequence[int]:
        """Return the positions of the options that some factor may have."""
        if slot not in self.support:
            return range(self[slot].shape[1])
        return sorted({i for own in self.support[slot] for i in own})

    def apart(self, slots: Sequence[str]) -> list["Mixture"]:
        """Return a mixture for each factor if their options in some slots differ, or else this."""
        rows = {slot: self.support[slot] for slot in slots if slot in self.support}
        if all(own == row[0] for row in rows.values() for own in row):
            return [self]
        return [
            Mixture(
                {slot: self[slot][i : i + 1] for slot in slots},
                {slot: [row[i]] for slot, row in rows.items()},
                slice(i, i + 1),
            )
            for i in range(len(self[slots[0]]))
        ]


def support_of(logits: Tensor) -> list[list[int]]:
    """Return each factor's options whose logits, of shape (k, n_options), are finite."""
    return [[i for i, is_open in enumerate(row) if is_open] for row in logits.isfinite().tolist()]


def mix(alpha: Tensor, outputs: Iterable[Tensor]) -> Tensor:
    """Sum outputs of shape (k, ...) or (1, ...), with weights of shape (k, n_options)."""
    pairs = zip(alpha.T, outputs, strict=True)
    first, *others = (out * share.view(-1, *[1] * (out.ndim - 1)) for share, out in pairs)
    return sum(others, first)


def by_name(options: Iterable[str], make: Callable[[str], nn.Module]) -> nn.ModuleDict:
    """Build a slot's options under keys that hold in any network, so weights can be handed on."""
    return nn.ModuleDict({f"option_{name}".replace(".", "_"): make(name) for name in options})
