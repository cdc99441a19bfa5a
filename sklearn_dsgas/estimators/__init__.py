"""The only ``fit`` and ``transform``."""

from sklearn_dsgas.estimators.graphs import DSGASTransformer
from sklearn_dsgas.estimators.presets import paper_settings

__all__ = ["DSGASTransformer", "paper_settings"]
