"""A discrete architecture: one option for each slot and factor."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from sklearn_dsgas.spaces.slots import Kind, Slot, Slots
from sklearn_dsgas.spaces.space import Setting

SETTINGS = ("hidden_size", "n_layers", "learning_rate", "max_epochs")
"""The parameters of an estimator that a space or an architecture can supply."""

_KEY = "In brackets: the lead over the next option, as a multiple of the noise."


@dataclass(frozen=True)
class Architecture:
    """What each factor chose. Pass one as ``search`` to train it as it is.

    Parameters
    ----------
    choices : dict of str to sequence of str
        For each slot, the options of the k factors. Without ``"input"``, or where the graphs lack
        a factor's choice of features, it sees all that they have. Without ``"pooling"`` and
        ``"counts"``, the wide readout pools in all three ways.
    settings : dict, optional
        Values for the estimator's ``hidden_size``, ``n_layers``, ``learning_rate`` and
        ``max_epochs``, used where those are ``"auto"``.
    clarity : dict of str to sequence of float, optional
        For the slots that the data chose, each choice's lead over the next best option, in units
        of what chance could do. Below 1 is a tie, which went to the cheaper option. Infinity marks
        the only option, or an input that no other factor had. Comparisons and JSON leave it out.

    Examples
    --------
    >>> print(Architecture({"aggregation_1": ["gin", "gat"], "aggregation_2": ["mlp", "gcn"]}))
                   factor 0  factor 1
    aggregation_1  gin       gat
    aggregation_2  mlp       gcn
    """

    choices: Mapping[str, Sequence[str]]
    settings: Mapping[str, Setting] = field(default_factory=dict)
    clarity: Mapping[str, Sequence[float]] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        rows = self.choices.values()
        if any(isinstance(row, str) for row in rows) or len(set(map(len, rows))) != 1:
            raise ValueError(f"Each slot needs a list of one option a factor, got {self.choices}.")
        if not self.settings.keys() <= set(SETTINGS):
            raise ValueError(f"The settings must be among {SETTINGS}, got {self.settings}.")
        choices = {slot: tuple(map(str, row)) for slot, row in self.choices.items()}
        object.__setattr__(self, "choices", choices)

    @property
    def k(self) -> int:
        """The number of factors."""
        return len(next(iter(self.choices.values())))

    @property
    def ties(self) -> dict[str, tuple[bool, ...]]:
        """For the slots that the data chose, which factors' choices were ties."""
        return {slot: tuple(lead <= 1 for lead in row) for slot, row in self.clarity.items()}

    @property
    def slots(self) -> Slots:
        """The slots, with each factor's choice in place of the options."""
        return Slots(Slot.from_name(name, chosen) for name, chosen in self.choices.items())

    @property
    def n_layers(self) -> int:
        """The number of message-passing layers."""
        return self.slots.n_layers

    @property
    def space(self) -> str:
        """The name of the space whose slots these are."""
        if self.slots.of(Kind.COARSENING):
            return "pas"
        return "autognn" if self.slots.of(Kind.PROPAGATION) else "dsgas"

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read what `to_json` wrote."""
        return cls(**json.loads(text))

    def to_json(self) -> str:
        """Return the choices and the settings as JSON."""
        return json.dumps({"choices": self.choices, "settings": dict(self.settings)})

    def narrow(self, slots: Slots, k: int) -> Slots:
        """Return the slots with only the options that some factor uses."""
        # The network is built for all groups of features, whichever are chosen.
        choices = {slot: chosen for slot, chosen in self.choices.items() if slot != Kind.INPUT}
        if Kind.COUNTS in slots and Kind.COUNTS not in choices:
            slots = Slots(s for s in slots.all if s.kind not in (Kind.POOLING, Kind.COUNTS))
        if Kind.COUNTS in choices and Kind.COUNTS not in slots:  # From graphs to nodes.
            choices = {s: row for s, row in choices.items() if s not in (Kind.POOLING, Kind.COUNTS)}
        if self.k != k or choices.keys() != slots.keys() - {Kind.INPUT}:
            raise ValueError(
                f"The architecture has {self.k} factors and the slots {list(self.choices)}, but "
                f"k, n_layers, space and readout give {k} factors and the slots {list(slots)}."
            )
        for slot, chosen in choices.items():
            if unknown := sorted(set(chosen) - set(slots[slot])):
                raise ValueError(f"The space has no {unknown} for {slot}, only {slots[slot]}.")
        return Slots(
            replace(
                slot,
                options=tuple(o for o in slot.options if o in choices.get(slot.name, slot.options)),
            )
            for slot in slots.all
        )

    def __str__(self) -> str:
        rows = [("", *(f"factor {i}" for i in range(self.k)))]
        for slot, chosen in self.choices.items():
            leads = self.clarity.get(slot, [math.nan] * self.k)
            rows.append(
                (slot, *(option + _mark(lead) for option, lead in zip(chosen, leads, strict=True)))
            )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
        lines += (f"{name} = {value}" for name, value in self.settings.items())
        return "\n".join(lines + [_KEY] * bool(self.clarity))


def _mark(lead: float) -> str:
    if math.isnan(lead):
        return ""
    return " (needed)" if math.isinf(lead) else " (tie)" if lead <= 1 else f" ({lead:.1f}x)"
