"""Label-free tasks, one a file. Losses stay unreduced, [n, k], for routing."""

from sklearn_dsgas.pretext.base import Pretext
from sklearn_dsgas.pretext.graphcl import GraphCL
from sklearn_dsgas.pretext.lagraph import LaGraph
from sklearn_dsgas.pretext.neighbours import Neighbours
from sklearn_dsgas.pretext.patterns import Patterns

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
