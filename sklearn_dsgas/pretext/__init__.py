"""Label-free tasks, one a file. Losses stay unreduced, [n, k], for routing."""

from sklearn_dsgas.pretext.base import Pretext
from sklearn_dsgas.pretext.graphcl import GraphCL
from sklearn_dsgas.pretext.subtrees import Subtrees

GRAPH_PRETEXTS: dict[str, Pretext] = {"subtrees": Subtrees(), "graphcl": GraphCL()}

__all__ = ["GRAPH_PRETEXTS", "GraphCL", "Pretext", "Subtrees"]
