"""The operations that a search chooses among (appendix D.1)."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from sklearn_dsgas.parameters import Settings, check_names

Slots: TypeAlias = dict[str, tuple[str, ...]]
"""The options of each place in the network where there is a choice."""

AGGREGATIONS = ("gcn", "gat", "gin", "graphconv", "sage", "mlp")
POOLINGS = ("sort", "attention", "max", "mean", "sum")
MERGINGS = ("max", "concat", "sum", "mean")
REACHES = ("own", "near", "far")


@dataclass(kw_only=True, repr=False, eq=False)
class SearchSpace(Settings):
    """The operation pool; by default the paper's.

    Parameters
    ----------
    aggregations : sequence of str, default=all
        Some of ``"gcn"``, ``"gat"``, ``"gin"``, ``"graphconv"``, ``"sage"`` and ``"mlp"``.
    poolings : sequence of str, default=all
        Some of ``"sort"``, ``"attention"``, ``"max"``, ``"mean"`` and ``"sum"``.
        Only ``readout="searched"`` on graphs has this choice.
    mergings : sequence of str, default=all
        Some of ``"max"``, ``"concat"``, ``"sum"`` and ``"mean"``; as for `poolings`.
    layers : dict of str to callable, optional
        Further aggregations. Each is called as ``make(hidden_size, hidden_size)``, as a PyG
        layer's class is, and returns a module that takes ``(x, edge_index)``, with
        ``edge_weight`` if its ``forward`` has that parameter.

    Examples
    --------
    >>> from torch_geometric.nn import TAGConv
    >>> space = SearchSpace(aggregations=["gcn", "gin"], layers={"tag": TAGConv})
    >>> space.slots(n_layers=1, kinds=["aggregation"])
    {'aggregation_1': ('gcn', 'gin', 'tag')}
    """

    aggregations: Sequence[str] = AGGREGATIONS
    poolings: Sequence[str] = POOLINGS
    mergings: Sequence[str] = MERGINGS
    layers: dict[str, Callable[[int, int], Any]] | None = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "aggregations": [list, tuple],
        "poolings": [list, tuple],
        "mergings": [list, tuple],
        "layers": [dict, None],
    }

    def check(self) -> None:
        """Raise an error that names the first invalid parameter."""
        super().check()
        check_names(self, "aggregations", AGGREGATIONS, least=0 if self.layers else 1)
        check_names(self, "poolings", POOLINGS)
        check_names(self, "mergings", MERGINGS)
        for name, make in (self.layers or {}).items():
            if not isinstance(name, str) or name in AGGREGATIONS:
                raise ValueError(f"A layer needs a name other than {AGGREGATIONS}, got {name!r}.")
            if not callable(make) or hasattr(make, "state_dict") != isinstance(make, type):
                raise TypeError(
                    f"layers[{name!r}] must build a layer from two widths, as TAGConv or "
                    f"partial(ChebConv, K=2) do. Got {make!r}."
                )

    def slots(self, n_layers: int, kinds: Collection[str]) -> Slots:
        """Return the slots of a network.

        Parameters
        ----------
        n_layers : int
        kinds : collection of str
            Some of ``"reach"``, ``"aggregation"``, ``"pooling"`` and ``"merging"``.

        Returns
        -------
        dict of str to tuple of str
        """
        depths = range(1, n_layers + 1)
        slots: Slots = {"reach": REACHES}
        slots |= {f"aggregation_{i}": (*self.aggregations, *(self.layers or ())) for i in depths}
        slots |= {f"pooling_{i}": tuple(self.poolings) for i in depths}
        slots["merging"] = tuple(self.mergings)
        return {slot: options for slot, options in slots.items() if slot.split("_")[0] in kinds}


SPACES = {"dsgas": SearchSpace()}
