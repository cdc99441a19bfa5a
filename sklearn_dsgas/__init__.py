"""Unsupervised graph neural architecture search (DSGAS) as scikit-learn estimators."""

from sklearn_dsgas.estimators import (
    DSGASClassifier,
    DSGASNodeTransformer,
    DSGASRegressor,
    DSGASTransformer,
    LabelledKFold,
    SmilesToGraphs,
    labelled_scorer,
    link_features,
    paper_settings,
)
from sklearn_dsgas.graphs import Graphs, Nodes, is_molecule
from sklearn_dsgas.objectives import GraphCL, LaGraph, Neighbours, Patterns, Pretext
from sklearn_dsgas.persistence import load, save
from sklearn_dsgas.search import DARTS, DSGAS, GASSO, Gumbel, NoSearch, Trials
from sklearn_dsgas.spaces import Architecture, AutoGNNSpace, PASSpace, SearchSpace
from sklearn_dsgas.training import Checkpoint
from sklearn_dsgas.version import __version__

__all__ = [
    "DARTS",
    "DSGAS",
    "GASSO",
    "Architecture",
    "AutoGNNSpace",
    "Checkpoint",
    "DSGASClassifier",
    "DSGASNodeTransformer",
    "DSGASRegressor",
    "DSGASTransformer",
    "GraphCL",
    "Graphs",
    "Gumbel",
    "LaGraph",
    "LabelledKFold",
    "Neighbours",
    "NoSearch",
    "Nodes",
    "PASSpace",
    "Patterns",
    "Pretext",
    "SearchSpace",
    "SmilesToGraphs",
    "Trials",
    "__version__",
    "is_molecule",
    "labelled_scorer",
    "link_features",
    "load",
    "paper_settings",
    "save",
]
