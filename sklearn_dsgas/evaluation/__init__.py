"""The paper's protocols and measures of disentanglement, for any transformer."""

from sklearn_dsgas.evaluation.disentanglement import (
    factor_predictability,
    factor_similarity,
    mean_factor_similarity,
    specialisation,
)
from sklearn_dsgas.evaluation.graphs import evaluate_graphs, folds, svm_accuracies
from sklearn_dsgas.evaluation.nodes import evaluate_nodes, logistic_accuracy, random_splits
from sklearn_dsgas.evaluation.scores import Scores

__all__ = [
    "Scores",
    "evaluate_graphs",
    "evaluate_nodes",
    "factor_predictability",
    "factor_similarity",
    "folds",
    "logistic_accuracy",
    "mean_factor_similarity",
    "random_splits",
    "specialisation",
    "svm_accuracies",
]
