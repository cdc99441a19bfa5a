"""The networks that labels choose among."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from sklearn_dsgas.spaces.architecture import Architecture
from sklearn_dsgas.spaces.slots import Kind, Slot, Slots
from sklearn_dsgas.spaces.space import ALL_INPUTS, PLAIN_POOLINGS, LayerStyle, SearchSpace, Setting

ALL_POOLINGS, RESIDUAL, SHARED = "all", "residual", "shared"
DEPTHS, WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16), (32, 64, 96, 128)

Recipe = Mapping[str, Setting]
"""An architecture whose layers are alike: an option for each kind of slot, and the two sizes."""

_NAMES = ("input", "aggregation", "n_layers", "hidden_size", "skip", "dropout", "weights")
_GRAPH_STARTS = [
    ("all", "gin", 4, 96, "residual", "0.0", "own"),
    ("all", "sage", 8, 64, "residual", "0.0", "shared"),
]
_NODE_STARTS = [
    ("all", "sage", 2, 64, "residual", "0.4", "own"),
    ("own", "gcn", 3, 64, "none", "0.4", "own"),
    ("own", "sage", 12, 32, "residual", "0.2", "shared"),
]


@dataclass(kw_only=True, repr=False, eq=False)
class SupervisedSpace(SearchSpace):
    """One network, with choices of input, operations, regularisation, pooling, depth and width.

    Parameters
    ----------
    inputs : sequence of str
        The groups of node features.
    has_edge_features, pools : bool
        Whether ``"gine"`` has anything to read, and whether the samples are graphs.
    """

    inputs: Sequence[str]
    has_edge_features: bool
    pools: bool

    style = LayerStyle.RESIDUAL

    def slots(
        self, n_layers: int, kinds: Collection[str] = (), inputs: Sequence[str] = ()
    ) -> Slots:
        """Return the slots. Each lists first the options that are most often worth a trial."""
        operations = ("gine",) * self.has_edge_features + ("sage", "gin", "gcn", "graphconv")
        slots = [
            Slot(Kind.INPUT, (ALL_INPUTS, *(self.inputs if len(self.inputs) > 1 else ()))),
            *(Slot(Kind.AGGREGATION, (*operations, "gat", "mlp"), i + 1) for i in range(n_layers)),
            Slot(Kind.DROPOUT, ("0.2", "0.0", "0.4", "0.6")),
            Slot(Kind.WEIGHTS, ("own", SHARED)),
            Slot(Kind.SKIP, (RESIDUAL, "none")),
        ]
        return Slots(slots + [Slot(Kind.POOLING, (ALL_POOLINGS, *PLAIN_POOLINGS))] * self.pools)

    def settings(self) -> dict[str, Sequence[Setting]]:
        """Return the depths and the widths."""
        return {"n_layers": DEPTHS, "hidden_size": WIDTHS}

    def starts(self) -> list[Recipe]:
        """Return a few networks that suit different data; the first is the usual best."""
        rows = _GRAPH_STARTS if self.pools else _NODE_STARTS
        return [dict(zip(_NAMES, row, strict=True), pooling=ALL_POOLINGS) for row in rows]

    def changes(self, recipe: Recipe) -> Iterator[Recipe]:
        """Yield single changes: one to each choice, then a second to each, and so on."""
        others = {
            slot.kind.value: [option for option in slot.options if option != recipe[slot.kind]]
            for slot in self.slots(1).all
        }
        sizes = {name: _beside(recipe[name], values) for name, values in self.settings().items()}
        lists = ([{name: value} for value in values] for name, values in (sizes | others).items())
        return filter(None, chain.from_iterable(zip_longest(*lists)))

    def architecture(self, recipe: Recipe) -> Architecture:
        """Return the architecture of a recipe; an option that the data lack gives the first."""
        choices = {
            slot.name: [
                str(recipe[slot.kind]) if recipe[slot.kind] in slot.options else slot.options[0]
            ]
            for slot in self.slots(int(recipe["n_layers"])).all
        }
        return Architecture(choices, {name: recipe[name] for name in self.settings()})


def _beside(value: Setting, values: Sequence[Setting]) -> list[Setting]:
    """Return the next larger value and the next smaller one."""
    i = values.index(value)
    return [*values[i + 1 : i + 2], *values[max(i - 1, 0) : i]]
