"""A discrete architecture: one option for each slot and factor."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sklearn_dsgas.spaces.space import Slots


@dataclass(frozen=True)
class Architecture:
    """What each factor chose. Pass one as ``search`` to train it as it is.

    Parameters
    ----------
    choices : dict of str to sequence of str
        For each slot, the options of the k factors.

    Examples
    --------
    >>> print(Architecture({"aggregation_1": ["gin", "gat"], "aggregation_2": ["mlp", "gcn"]}))
                   factor 0  factor 1
    aggregation_1  gin       gat
    aggregation_2  mlp       gcn
    """

    choices: Mapping[str, Sequence[str]]

    def __post_init__(self) -> None:
        rows = self.choices.values()
        if any(isinstance(row, str) for row in rows) or len(set(map(len, rows))) != 1:
            raise ValueError(f"Each slot needs a list of one option a factor, got {self.choices}.")
        object.__setattr__(self, "choices", {s: tuple(row) for s, row in self.choices.items()})

    @property
    def k(self) -> int:
        """The number of factors."""
        return len(next(iter(self.choices.values())))

    @classmethod
    def from_mixture(cls, slots: Slots, mixture: Mapping[str, np.ndarray]) -> Self:
        """Take the heaviest option of mixtures of shape (k, n_options)."""
        return cls({s: [options[i] for i in mixture[s].argmax(1)] for s, options in slots.items()})

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read what `to_json` wrote."""
        return cls(json.loads(text))

    def to_json(self) -> str:
        """Return the choices as JSON."""
        return json.dumps(self.choices)

    def narrow(self, slots: Slots, k: int) -> Slots:
        """Return the slots with only the options that some factor uses."""
        if self.k != k or self.choices.keys() != slots.keys():
            raise ValueError(
                f"The architecture has {self.k} factors and the slots {list(self.choices)}, but "
                f"k, n_layers and readout give {k} factors and the slots {list(slots)}."
            )
        for slot, chosen in self.choices.items():
            if unknown := sorted(set(chosen) - set(slots[slot])):
                raise ValueError(f"The space has no {unknown} for {slot}, only {slots[slot]}.")
        return {
            s: tuple(o for o in options if o in self.choices[s]) for s, options in slots.items()
        }

    def __str__(self) -> str:
        rows = [("", *(f"factor {i}" for i in range(self.k)))]
        rows += [(slot, *chosen) for slot, chosen in self.choices.items()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
