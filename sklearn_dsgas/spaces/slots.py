"""The places in a network where each factor chooses an option."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Self


class Kind(StrEnum):
    """What a slot's options are."""

    INPUT = "input"
    AGGREGATION = "aggregation"
    POOLING = "pooling"
    COUNTS = "counts"
    MERGING = "merging"
    COARSENING = "coarsening"
    # The rest are the AutoGNN space's, and the supervised one's.
    PRE_LAYERS = "pre_layers"
    DROPOUT = "dropout"
    PROPAGATION = "propagation"
    COMBINATION = "combination"
    NORMALISATION = "normalisation"
    ACTIVATION = "activation"
    SKIP = "skip"
    JOINING = "joining"
    POST_LAYERS = "post_layers"
    WEIGHTS = "weights"


@dataclass(frozen=True)
class Slot:
    """One choice.

    Attributes
    ----------
    kind : Kind
    options : tuple of str
    layer : int or None
        Counted from 1; None where the choice holds for the whole network.
    source : int or None
        The layer that a skip connection starts from; 0 is the input.
    """

    kind: Kind
    options: tuple[str, ...]
    layer: int | None = None
    source: int | None = None

    @property
    def name(self) -> str:
        """What users call the slot, such as ``"aggregation_2"`` or ``"skip_3_1"``."""
        return "_".join(
            str(part) for part in (self.kind, self.layer, self.source) if part is not None
        )

    @classmethod
    def from_name(cls, name: str, options: Iterable[str]) -> Self:
        """Return the slot of a name that a user wrote."""
        kind = name.rstrip("_0123456789")
        numbers = name.removeprefix(kind).split("_")[1:]
        if kind not in list(Kind) or len(numbers) > 2 or not all(numbers):
            raise ValueError(f"{name!r} is not a slot's name, such as 'aggregation_1' or 'input'.")
        return cls(Kind(kind), tuple(options), *map(int, numbers))


class Slots(Mapping[str, tuple[str, ...]]):
    """A network's slots in the order that data passes them. As a mapping, their options by name."""

    def __init__(self, slots: Iterable[Slot]) -> None:
        self.all = tuple(slots)
        self._options = {slot.name: slot.options for slot in self.all}

    @property
    def n_layers(self) -> int:
        """The number of message-passing layers."""
        return len(self.of(Kind.AGGREGATION))

    def of(self, kind: Kind, layer: int | None = None) -> list[Slot]:
        """Return the slots of a kind: all of them, or those of one layer."""
        return [slot for slot in self.all if slot.kind is kind and layer in (None, slot.layer)]

    def one(self, kind: Kind, layer: int | None = None) -> Slot:
        """Return the only slot of a kind, in the network or in one layer."""
        [slot] = self.of(kind, layer)
        return slot

    def __getitem__(self, name: str) -> tuple[str, ...]:
        return self._options[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._options)

    def __len__(self) -> int:
        return len(self.all)

    def __repr__(self) -> str:
        return repr(self._options)
