"""What a sample is: a graph of a collection, or a node of one graph."""

from sklearn_dsgas.levels.graph_store import GraphStore, Shape
from sklearn_dsgas.levels.node_store import NodeStore

__all__ = ["GraphStore", "NodeStore", "Shape"]
