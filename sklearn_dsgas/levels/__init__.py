"""What a sample is: a graph of a collection, or a node of one graph."""

from sklearn_dsgas.levels.base import (
    Head,
    Level,
    LevelName,
    Part,
    Samples,
    Store,
    TrainingData,
    typical_samples,
)
from sklearn_dsgas.levels.graph_store import GraphStore, Shape
from sklearn_dsgas.levels.graphs import GraphLevel
from sklearn_dsgas.levels.node_store import NodeStore
from sklearn_dsgas.levels.nodes import NodeLevel

__all__ = [
    "GraphLevel",
    "GraphStore",
    "Head",
    "Level",
    "LevelName",
    "NodeLevel",
    "NodeStore",
    "Part",
    "Samples",
    "Shape",
    "Store",
    "TrainingData",
    "typical_samples",
]
