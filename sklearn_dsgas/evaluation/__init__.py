"""The paper's protocols and measures of disentanglement, for any transformer."""

from sklearn_dsgas.evaluation.disentanglement import (
    factor_predictability,
    factor_similarity,
    mean_factor_similarity,
    specialisation,
)
from sklearn_dsgas.evaluation.graphs import Scores, evaluate_graphs, folds, svm_accuracies

__all__ = [
    "Scores",
    "evaluate_graphs",
    "factor_predictability",
    "factor_similarity",
    "folds",
    "mean_factor_similarity",
    "specialisation",
    "svm_accuracies",
]
