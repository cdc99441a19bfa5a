"""What a searcher is given, and what it returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sklearn_dsgas.features import FeatureEncoder
from sklearn_dsgas.levels import Level, TrainingData
from sklearn_dsgas.nn import Blueprint, Model, ReadoutStyle, SuperNetwork
from sklearn_dsgas.objectives import Pretext
from sklearn_dsgas.search.trial_space import TrialSpace
from sklearn_dsgas.spaces import (
    ALL_INPUTS,
    Architecture,
    Kind,
    LayerStyle,
    SearchSpace,
    Setting,
    Slots,
)
from sklearn_dsgas.training import History, LoopOptions

TrialTable = dict[str, list[object]]
"""One row a trial, by column."""


@dataclass(frozen=True, eq=False)
class Result:
    """A trained model, and how it came about.

    Attributes
    ----------
    encoder : FeatureEncoder
    model : Model
        In evaluation mode, with its output map fitted.
    fixed : Architecture or None
        The architecture that the network was narrowed to.
    settings : mapping of str to Setting
        The estimator's settings that the space has values for, as they were chosen.
    clarity : dict of str to list of float
        As in `Architecture`.
    history : list of dict
    trials : dict of str to list
    """

    encoder: FeatureEncoder
    model: Model
    fixed: Architecture | None
    settings: Mapping[str, Setting]
    clarity: dict[str, list[float]]
    history: History
    trials: TrialTable = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """The data, the space and the budget of one fit.

    Attributes
    ----------
    level : Level
    data : TrainingData
    space : SearchSpace
    readout : ReadoutStyle
    pretext : Pretext
    k, batch_size, seed : int
    pinned : mapping of str to Setting
        Those of ``hidden_size``, ``n_layers``, ``learning_rate`` and ``max_epochs`` that the user
        set.
    factor_size : int or None
    loop : LoopOptions
    n_jobs : int or None
    scorer : callable or None
        Judges a trial, in place of the label-free score.
    """

    level: Level
    data: TrainingData
    space: SearchSpace
    readout: ReadoutStyle
    pretext: Pretext
    k: int
    batch_size: int
    seed: int
    pinned: Mapping[str, Setting]
    factor_size: int | None = None
    loop: LoopOptions = field(default_factory=LoopOptions)
    n_jobs: int | None = None
    scorer: Callable[[Result], float] | None = None

    @property
    def has_factors(self) -> bool:
        """Whether the factors were found in the data, which the paper's network does not do."""
        return self.readout.has_own_inputs

    @property
    def layers(self) -> LayerStyle:
        """What the network's layers are made of."""
        is_own = self.has_factors and self.space.style is LayerStyle.SHARED
        return LayerStyle.PER_FACTOR if is_own else self.space.style

    @property
    def candidates(self) -> TrialSpace:
        """The architectures and settings to choose among."""
        settings: dict[str, Sequence[Setting]] = {n: [v] for n, v in self.level.defaults.items()}
        settings |= self.space.settings() | {name: [value] for name, value in self.pinned.items()}
        kinds = () if self.has_factors else self.readout.kinds
        return TrialSpace(self.space, kinds, self.k, settings)

    def settings(self, fixed: Architecture | None) -> dict[str, Setting]:
        """Return the sizes and the training budget for one architecture, or for mixtures of all."""
        if fixed is None:
            return {name: values[0] for name, values in self.candidates.settings.items()}
        return {**self.level.defaults, "n_layers": fixed.n_layers, **fixed.settings, **self.pinned}

    def slots(self, fixed: Architecture | None) -> Slots:
        """Return the slots, with all their options, or with those that `fixed` has."""
        layout, n_layers = self.data.store.layout, int(self.settings(fixed)["n_layers"])
        slots = self.space.slots(n_layers, self.readout.kinds, layout.names)
        return fixed.narrow(slots, self.k) if fixed else slots

    def blueprint(
        self, slots: Slots, fixed: Architecture | None, choices: Mapping[str, Sequence[str]]
    ) -> Blueprint:
        """Return the blueprint for some slots, with the choices that shape its readout."""
        used = {option for slot in slots.of(Kind.AGGREGATION) for option in slot.options}
        return Blueprint(
            slots,
            self.k,
            int(self.settings(fixed)["hidden_size"]),
            self.data.store.layout,
            self.layers,
            self.readout,
            own_layers=tuple(name for name in self.space.layers or () if name in used),
            poolings=tuple(choices.get(Kind.POOLING, ())),
            counts=tuple(choices.get(Kind.COUNTS, ())),
            separates=self.has_factors,
            factor_size=self.factor_size,
        )

    def build(self, fixed: Architecture | None, choices: Mapping[str, Sequence[str]]) -> Model:
        """Return an untrained model, with mixtures in the slots that are not chosen.

        Call it within `Seeded`. With `fixed`, no other options are built.
        """
        network = SuperNetwork(self.blueprint(self.slots(fixed), fixed, choices), self.space.layers)
        # A factor whose input is not given, or is not there, sees all the features.
        offered = network.slots.get(Kind.INPUT, ())
        inputs = [o if o in offered else ALL_INPUTS for o in choices.get(Kind.INPUT, [""] * self.k)]
        network.choose({**choices, Kind.INPUT: inputs})
        return Model(network, self.level.build_output(network))
