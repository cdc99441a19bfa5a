"""The search space of PAS (Wei et al. 2021), whose layers also coarsen the graph."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar

from sklearn_dsgas.parameters import Constraints
from sklearn_dsgas.spaces.slots import Kind, Slot, Slots
from sklearn_dsgas.spaces.space import POOLINGS, SearchSpace

COARSENINGS = ("none", "topk", "mlp", "sag", "gap", "hops", "asap")


@dataclass(kw_only=True, repr=False, eq=False)
class PASSpace(SearchSpace):
    """Each layer chooses an aggregation, which nodes to keep, and how to pool those.

    The input is pooled too, and one merging joins the results. The space is for graphs. It has its
    own readout, of ``hidden_size`` columns a factor, whatever the estimator's ``readout`` says.

    Parameters
    ----------
    coarsenings : sequence of str, default=all
        PAS's node poolings. Each keeps the better half of a graph's nodes, and those that tie with
        the last: by a projection (``"topk"``), an ``"mlp"``, self-attention (``"sag"``), the
        ``"gap"`` to the neighbours, the walks of up to three ``"hops"``, or the fitness of each
        node's local cluster (``"asap"``). ``"none"`` keeps all.
    poolings : sequence of str, default=all
        PAS's readouts: those of `SearchSpace`, and ``"set2set"``.
    aggregations, mergings, layers
        As in `SearchSpace`.
    counts
        Not used.

    References
    ----------
    Wei, Zhao, Yao and He, "Pooling Architecture Search for Graph Classification", CIKM 2021.

    Examples
    --------
    >>> list(PASSpace().slots(n_layers=1, kinds=["pooling", "merging"]))
    ['pooling_0', 'aggregation_1', 'coarsening_1', 'pooling_1', 'merging']
    """

    coarsenings: Sequence[str] = COARSENINGS
    poolings: Sequence[str] = (*POOLINGS, "set2set")

    _known: ClassVar[dict[str, tuple[str, ...]]] = SearchSpace._known | {
        "coarsenings": COARSENINGS,
        "poolings": tuple(poolings),
    }
    _parameter_constraints: ClassVar[Constraints] = {
        **SearchSpace._parameter_constraints,
        "coarsenings": [list, tuple],
    }

    def readout_name(self, named: str) -> str:
        """Return the only readout that follows a graph as it shrinks."""
        return "searched"

    def check_used(self, kinds: Collection[str]) -> None:
        """Refuse nodes as samples, and options that would have no effect."""
        if Kind.MERGING not in kinds:
            raise ValueError("The space 'pas' drops nodes, so it embeds graphs and not nodes.")
        super().check_used(kinds)

    def slots(self, n_layers: int, kinds: Collection[str], inputs: Sequence[str] = ()) -> Slots:
        """Return the slots of a network; see `SearchSpace.slots`."""
        slots = [Slot(Kind.POOLING, tuple(self.poolings), 0)]
        for aggregation in self._layer_slots(n_layers):
            slots += [
                aggregation,
                Slot(Kind.COARSENING, tuple(self.coarsenings), aggregation.layer),
                Slot(Kind.POOLING, tuple(self.poolings), aggregation.layer),
            ]
        return Slots([*slots, Slot(Kind.MERGING, tuple(self.mergings))])
