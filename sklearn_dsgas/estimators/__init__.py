"""The only ``fit`` and ``transform``."""

from sklearn_dsgas.estimators.graphs import DSGASTransformer
from sklearn_dsgas.estimators.nodes import DSGASNodeTransformer
from sklearn_dsgas.estimators.presets import paper_settings
from sklearn_dsgas.estimators.smiles import SmilesToGraphs

__all__ = ["DSGASNodeTransformer", "DSGASTransformer", "SmilesToGraphs", "paper_settings"]
