"""Unsupervised graph neural architecture search (DSGAS) as scikit-learn estimators."""

from sklearn_dsgas.estimators import DSGASTransformer, paper_settings
from sklearn_dsgas.graphs import Graphs
from sklearn_dsgas.pretext import GraphCL, Pretext, Subtrees
from sklearn_dsgas.search import DSGAS
from sklearn_dsgas.spaces import Architecture, SearchSpace

__version__ = "0.1.0"

__all__ = [
    "DSGAS",
    "Architecture",
    "DSGASTransformer",
    "GraphCL",
    "Graphs",
    "Pretext",
    "SearchSpace",
    "Subtrees",
    "paper_settings",
]
