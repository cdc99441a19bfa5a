"""Label-free tasks, one a file. Losses stay unreduced, [n, k], for routing."""

from sklearn_dsgas.objectives.base import Pretext
from sklearn_dsgas.objectives.graphcl import GraphCL
from sklearn_dsgas.objectives.lagraph import LaGraph
from sklearn_dsgas.objectives.neighbours import Neighbours
from sklearn_dsgas.objectives.patterns import Patterns

GRAPH_PRETEXTS: dict[str, Pretext] = {"patterns": Patterns(), "graphcl": GraphCL()}
NODE_PRETEXTS: dict[str, Pretext] = {"neighbours": Neighbours(), "lagraph": LaGraph()}

__all__ = [
    "GRAPH_PRETEXTS",
    "NODE_PRETEXTS",
    "GraphCL",
    "LaGraph",
    "Neighbours",
    "Patterns",
    "Pretext",
]
