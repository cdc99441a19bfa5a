"""A space as the flat, categorical parameters that samplers propose."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from sklearn_dsgas.spaces import Architecture, Kind, SearchSpace, Setting, Slots


@dataclass(frozen=True, eq=False)
class TrialSpace:
    """All architectures of `k` factors in a space. Factor 0's choice in a slot is ``"slot[0]"``.

    Attributes
    ----------
    space : SearchSpace
    kinds : collection of str
        As in `SearchSpace.slots`.
    k : int
    settings : dict of str to sequence
        The values that ``n_layers`` and the estimator's other settings can take.
    given : dict of str to sequence of str
        The choices in the other slots, which all these architectures share.
    """

    space: SearchSpace
    kinds: Collection[str]
    k: int
    settings: Mapping[str, Sequence[Setting]]
    given: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def options(self) -> dict[str, Sequence[Setting]]:
        """The options of each parameter, for the deepest network."""
        slots = self._slots(max(self.settings["n_layers"]))
        return {
            **{name: self.settings[name] for name in self.space.settings()},
            **{f"{slot}[{i}]": options for slot, options in slots.items() for i in range(self.k)},
        }

    def architecture(self, parameters: Mapping[str, Setting]) -> Architecture:
        """Return the architecture that a trial's parameters describe."""
        slots = self._slots(parameters.get("n_layers", self.settings["n_layers"][0]))
        tried = {slot: [str(parameters[f"{slot}[{i}]"]) for i in range(self.k)] for slot in slots}
        inputs = {slot: row for slot, row in self.given.items() if slot == Kind.INPUT}
        return Architecture(
            {**inputs, **tried, **self.given},
            {name: parameters[name] for name in self.space.settings()},
        )

    def parameters(self, architecture: Architecture) -> dict[str, Setting]:
        """Return those of an architecture's choices that the space offers."""
        rows, options = architecture.choices.items(), self.options
        flat = {f"{slot}[{i}]": choice for slot, row in rows for i, choice in enumerate(row)}
        return {
            name: value
            for name, value in {**architecture.settings, **flat}.items()
            if value in options.get(name, ())
        }

    def _slots(self, n_layers: Setting) -> Slots:
        return self.space.slots(int(n_layers), self.kinds)
