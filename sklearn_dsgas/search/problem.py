"""What a searcher is given, and what it returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sklearn_dsgas.levels import Level, TrainingData
from sklearn_dsgas.nn import Blueprint, Model, ReadoutStyle, SuperNetwork
from sklearn_dsgas.objectives import Pretext
from sklearn_dsgas.search.trial_space import TrialSpace
from sklearn_dsgas.spaces import Architecture, Kind, SearchSpace, Setting
from sklearn_dsgas.training import History, LoopOptions

TrialTable = dict[str, list[object]]
"""One row a trial, by column."""


@dataclass(frozen=True, eq=False)
class Result:
    """A trained model, and how it came about.

    Attributes
    ----------
    model : Model
        In evaluation mode, with its output map fitted.
    fixed : Architecture or None
        The architecture that the network was narrowed to.
    settings : mapping of str to Setting
        The estimator's settings that the space has values for, as they were chosen.
    history : list of dict
    trials : dict of str to list
    """

    model: Model
    fixed: Architecture | None
    settings: Mapping[str, Setting]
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
    loop: LoopOptions = field(default_factory=LoopOptions)
    n_jobs: int | None = None
    scorer: Callable[[Result], float] | None = None

    @property
    def candidates(self) -> TrialSpace:
        """The architectures and settings to choose among."""
        settings: dict[str, Sequence[Setting]] = {n: [v] for n, v in self.level.defaults.items()}
        settings |= self.space.settings() | {name: [value] for name, value in self.pinned.items()}
        return TrialSpace(self.space, self.readout.kinds, self.k, settings)

    def settings(self, fixed: Architecture | None) -> dict[str, Setting]:
        """Return the sizes and the training budget for one architecture, or for mixtures of all."""
        if fixed is None:
            return {name: values[0] for name, values in self.candidates.settings.items()}
        return {**self.level.defaults, "n_layers": fixed.n_layers, **fixed.settings, **self.pinned}

    def build(self, fixed: Architecture | None) -> Model:
        """Return an untrained model of one architecture, or of all; call it within `Seeded`."""
        settings, layout = self.settings(fixed), self.data.store.layout
        slots = self.space.slots(int(settings["n_layers"]), self.readout.kinds, layout.names)
        slots = fixed.narrow(slots, self.k) if fixed else slots
        used = {option for slot in slots.of(Kind.AGGREGATION) for option in slot.options}
        own_layers = tuple(name for name in self.space.layers or () if name in used)
        sizes = self.k, int(settings["hidden_size"])
        blueprint = Blueprint(slots, *sizes, layout, self.space.style, self.readout, own_layers)
        network = SuperNetwork(blueprint, self.space.layers)
        network.choose(fixed.choices if fixed else {})
        return Model(network, self.level.build_output(network))
