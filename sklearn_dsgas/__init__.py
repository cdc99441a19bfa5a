"""Unsupervised graph neural architecture search (DSGAS) as scikit-learn estimators."""

from sklearn_dsgas.estimators import (
    DSGASNodeTransformer,
    DSGASTransformer,
    SmilesToGraphs,
    paper_settings,
)
from sklearn_dsgas.graphs import Graphs, Nodes
from sklearn_dsgas.persistence import load, save
from sklearn_dsgas.pretext import GraphCL, LaGraph, Neighbours, Pretext, Subtrees
from sklearn_dsgas.search import DSGAS
from sklearn_dsgas.spaces import Architecture, SearchSpace
from sklearn_dsgas.training import Checkpoint
from sklearn_dsgas.version import __version__

__all__ = [
    "DSGAS",
    "Architecture",
    "Checkpoint",
    "DSGASNodeTransformer",
    "DSGASTransformer",
    "GraphCL",
    "Graphs",
    "LaGraph",
    "Neighbours",
    "Nodes",
    "Pretext",
    "SearchSpace",
    "SmilesToGraphs",
    "Subtrees",
    "__version__",
    "load",
    "paper_settings",
    "save",
]
