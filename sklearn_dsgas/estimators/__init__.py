"""The only ``fit``, ``transform`` and ``predict``."""

from sklearn_dsgas.estimators.classifier import DSGASClassifier
from sklearn_dsgas.estimators.graphs import DSGASTransformer
from sklearn_dsgas.estimators.links import link_features
from sklearn_dsgas.estimators.nodes import DSGASNodeTransformer
from sklearn_dsgas.estimators.presets import paper_settings
from sklearn_dsgas.estimators.regressor import DSGASRegressor
from sklearn_dsgas.estimators.scorers import labelled_scorer
from sklearn_dsgas.estimators.smiles import SmilesToGraphs
from sklearn_dsgas.estimators.splitting import LabelledKFold

__all__ = [
    "DSGASClassifier",
    "DSGASNodeTransformer",
    "DSGASRegressor",
    "DSGASTransformer",
    "LabelledKFold",
    "SmilesToGraphs",
    "labelled_scorer",
    "link_features",
    "paper_settings",
]
