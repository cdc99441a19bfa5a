"""scikit-learn's own checks. They feed numeric rows, which these subclasses turn into graphs."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import check_is_fitted, validate_data
from torch_geometric.data import Data

from sklearn_dsgas import (
    DSGASClassifier,
    DSGASNodeTransformer,
    DSGASRegressor,
    DSGASTransformer,
    Graphs,
    Nodes,
)
from tests.helpers import QUICK

TINY = QUICK | {"max_epochs": 1, "n_layers": 1}


class OnRows:
    def samples(self, X):
        return paths(X)

    def fit(self, X, y=None, **weights):
        super().fit(self.samples(check_array(X, dtype=float)), y, **weights)
        validate_data(self, X)
        return self

    def checked(self, X):
        check_is_fitted(self)
        return (
            X
            if isinstance(X, Graphs | Nodes)
            else self.samples(validate_data(self, X, reset=False))
        )

    def score(self, X, y=None, **weights):
        return super().score(self.checked(X), y, **weights)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.one_d_array = True, False
        return tags


class Weighted(OnRows):
    def fit(self, X, y=None, sample_weight=None):
        return super().fit(X, y, sample_weight=sample_weight)

    def score(self, X, y=None, sample_weight=None):
        return super().score(X, y, sample_weight=sample_weight)


def paths(X):
    edges = torch.tensor([[0, 1], [1, 0]])
    return [Data(x=torch.tensor(np.stack([row, row / 2])), edge_index=edges) for row in X]


@dataclass(kw_only=True, repr=False, eq=False)
class TransformerOnRows(OnRows, DSGASTransformer):
    def transform(self, X):
        return super().transform(self.checked(X))


@dataclass(kw_only=True, repr=False, eq=False)
class NodeTransformerOnRows(OnRows, DSGASNodeTransformer):
    def samples(self, X):
        return Nodes(sparse.eye_array(len(X)), X.astype(float))

    def transform(self, X):
        return super().transform(self.checked(X))


@dataclass(repr=False, eq=False)
class ClassifierOnRows(Weighted, DSGASClassifier):
    def decision_function(self, X):
        return super().decision_function(self.checked(X))


@dataclass(repr=False, eq=False)
class RegressorOnRows(Weighted, DSGASRegressor):
    def predict(self, X):
        return super().predict(self.checked(X))


@pytest.mark.parametrize(
    ("estimator", "count"),
    [
        (TransformerOnRows(**TINY), 42),
        (NodeTransformerOnRows(**TINY), 42),
        (ClassifierOnRows(DSGASTransformer(**TINY), max_epochs=1, unlabelled=None), 56),
        (RegressorOnRows(DSGASTransformer(**TINY), max_epochs=1), 48),
    ],
)
def test_checks(estimator, count):
    # These allow 1e-7, which float32 products on batches of other sizes can't meet;
    # test_a_row_depends_on_its_graph_alone covers them.
    rounding = ["check_methods_subset_invariance", "check_methods_sample_order_invariance"]
    waived = dict.fromkeys(rounding, "float32 rounding")
    if isinstance(estimator, Weighted):
        waived["check_sample_weight_equivalence_on_dense_data"] = "pretraining sees all of X"
        waived["check_supervised_y_no_nan"] = "NaN marks a missing label"
        waived["check_dtype_object"] = "numbers and a marker of another type make an object array"
    results = check_estimator(estimator, expected_failed_checks=waived, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) >= count
