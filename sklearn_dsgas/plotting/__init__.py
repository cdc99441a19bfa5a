"""Pictures of a fitted search, as scikit-learn's Display classes. They need matplotlib."""

from sklearn_dsgas.plotting.architecture import ArchitectureDisplay
from sklearn_dsgas.plotting.factors import FactorEmbeddingDisplay, FactorSimilarityDisplay
from sklearn_dsgas.plotting.history import LossDisplay, MixtureDisplay, TrialsDisplay

__all__ = [
    "ArchitectureDisplay",
    "FactorEmbeddingDisplay",
    "FactorSimilarityDisplay",
    "LossDisplay",
    "MixtureDisplay",
    "TrialsDisplay",
]
