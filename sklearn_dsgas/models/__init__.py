"""A fitted model: it embeds, scores, predicts and gives its state."""

from sklearn_dsgas.models.fitted import FittedModel, State
from sklearn_dsgas.models.module import Embedder

__all__ = ["Embedder", "FittedModel", "State"]
