"""The operations that a search chooses among (appendix D.1)."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from torch import nn

from sklearn_dsgas.parameters import Constraints, Parameters, check_names
from sklearn_dsgas.spaces.slots import Kind, Slot, Slots

AGGREGATIONS = ("gcn", "gat", "gin", "graphconv", "sage", "mlp")
POOLINGS = ("sort", "attention", "max", "mean", "sum")
PLAIN_POOLINGS = ("sum", "mean", "max")
"""Those that the wide readout has."""
COUNTS = ("subtrees", "pairs")
ALL_INPUTS = "all"
MERGINGS = ("max", "concat", "sum", "mean")

Setting = int | float | str
"""A value of an estimator's ``hidden_size``, ``n_layers``, ``learning_rate`` or ``max_epochs``."""


class LayerStyle(StrEnum):
    """What a message-passing layer is made of."""

    SHARED = "shared"
    """The paper's: whole operations, whose weights all factors share."""
    PER_FACTOR = "per_factor"
    """The same operations as ways to weigh the edges, with weights for each factor."""
    AUTOGNN = "autognn"
    """The survey's: a choice for each part."""
    RESIDUAL = "residual"
    """The paper's operations with dropout and a residual connection, for training on labels."""


@dataclass(kw_only=True, repr=False, eq=False)
class SearchSpace(Parameters):
    """The options of a search: the paper's operations, and the counts of the wide readout.

    Parameters
    ----------
    aggregations : sequence of str, default=all
        Some of ``"gcn"``, ``"gat"``, ``"gin"``, ``"graphconv"``, ``"sage"`` and ``"mlp"``.
    poolings : sequence of str, default=all
        Some of ``"sort"``, ``"attention"``, ``"max"``, ``"mean"`` and ``"sum"``.
        For graphs only; the first two need ``readout="searched"``.
    counts : sequence of str, default=all
        What the wide readout counts in a graph, beside pooling: ``"subtrees"`` of categories, and
        ``"pairs"`` of attributes by distance.
    mergings : sequence of str, default=all
        Some of ``"max"``, ``"concat"``, ``"sum"`` and ``"mean"``; for graphs with
        ``readout="searched"``.
    layers : dict of str to callable, optional
        Further aggregations. Each is called as ``make(hidden_size, hidden_size)``, as a PyG
        layer's class is, and returns a module that takes ``(x, edge_index)``, with
        ``edge_weight`` if its ``forward`` has that parameter.

    Examples
    --------
    >>> from torch_geometric.nn import TAGConv
    >>> space = SearchSpace(aggregations=["gcn", "gin"], layers={"tag": TAGConv})
    >>> space.slots(n_layers=1, kinds=[])
    {'aggregation_1': ('gcn', 'gin', 'tag')}
    """

    aggregations: Sequence[str] = AGGREGATIONS
    poolings: Sequence[str] = POOLINGS
    counts: Sequence[str] = COUNTS
    mergings: Sequence[str] = MERGINGS
    layers: dict[str, Callable[[int, int], nn.Module]] | None = None

    style: ClassVar[LayerStyle] = LayerStyle.SHARED
    _known: ClassVar[dict[str, tuple[str, ...]]] = {
        "aggregations": AGGREGATIONS,
        "poolings": POOLINGS,
        "counts": COUNTS,
        "mergings": MERGINGS,
    }
    _parameter_constraints: ClassVar[Constraints] = {
        **{name: [list, tuple] for name in _known},
        "layers": [dict, None],
    }

    def check(self) -> None:
        """Raise an error that names the first invalid parameter."""
        super().check()
        for name, known in self._known.items():
            check_names(self, name, known, least=0 if self.layers and name == "aggregations" else 1)
        taken = self._known["aggregations"]
        for name, make in (self.layers or {}).items():
            if not isinstance(name, str) or name in taken:
                raise ValueError(f"A layer needs a name other than {taken}, got {name!r}.")
            if not callable(make) or hasattr(make, "state_dict") != isinstance(make, type):
                raise TypeError(
                    f"layers[{name!r}] must build a layer from two widths, as TAGConv or "
                    f"partial(ChebConv, K=2) do. Got {make!r}."
                )

    def readout_name(self, named: str) -> str:
        """Return the readout to build, given the estimator's ``readout``."""
        return named

    def check_used(self, kinds: Collection[str]) -> None:
        """Refuse options that the user asked for, but that the network does not have."""
        poolings = PLAIN_POOLINGS if Kind.COUNTS in kinds else self._known["poolings"]
        for kind, name, usable, need in (
            (
                Kind.POOLING,
                "poolings",
                poolings,
                "graphs, and 'sort' and 'attention' readout='searched'",
            ),
            (Kind.COUNTS, "counts", COUNTS, "graphs and readout='wide'"),
            (Kind.MERGING, "mergings", MERGINGS, "graphs and readout='searched'"),
        ):
            options = set(getattr(self, name))
            if options != set(self._known[name]) and not options <= set(
                usable if kind in kinds else ()
            ):
                raise ValueError(f"The space's {name} would have no effect. They need {need}.")

    def slots(self, n_layers: int, kinds: Collection[str], inputs: Sequence[str] = ()) -> Slots:
        """Return the slots of a network.

        Parameters
        ----------
        n_layers : int
        kinds : collection of str
            The readout's, among ``"input"``, ``"pooling"``, ``"counts"`` and ``"merging"``.
        inputs : sequence of str, optional
            The groups of node features.

        Returns
        -------
        Slots
            A mapping from each slot's name to its options.
        """
        slots = (
            [Slot(Kind.INPUT, (*inputs, ALL_INPUTS))]
            if Kind.INPUT in kinds and len(inputs) > 1
            else []
        )
        slots += self._layer_slots(n_layers)
        if Kind.COUNTS in kinds:
            # Cheap options come first, and win ties.
            slots.append(Slot(Kind.POOLING, tuple(p for p in PLAIN_POOLINGS if p in self.poolings)))
            slots.append(Slot(Kind.COUNTS, tuple(c for c in COUNTS if c in self.counts)))
        elif Kind.POOLING in kinds:
            slots += (Slot(Kind.POOLING, tuple(self.poolings), i) for i in range(1, n_layers + 1))
        if Kind.MERGING in kinds:
            slots.append(Slot(Kind.MERGING, tuple(self.mergings)))
        return Slots(slots)

    def settings(self) -> dict[str, Sequence[Setting]]:
        """Return the values to try for parameters of the estimator, which all factors share."""
        return {}

    def _layer_slots(self, n_layers: int) -> list[Slot]:
        options = (*self.aggregations, *(self.layers or ()))
        return [Slot(Kind.AGGREGATION, options, i) for i in range(1, n_layers + 1)]
