"""Node classification under the paper's protocol. It resumes where it was stopped."""

from functools import cache

import numpy as np
from common import arguments, fill, print_scores
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import FunctionTransformer

from sklearn_dsgas import DSGASNodeTransformer
from sklearn_dsgas.datasets import fetch_nodes
from sklearn_dsgas.evaluation import evaluate_nodes
from sklearn_dsgas.evaluation.scores import seeded
from sklearn_dsgas.features import NodeEncoder

SETS = ["Cora", "CiteSeer", "Photo", "Computers", "CS", "Physics", "texas", "chameleon_filtered"]
SETS += ["cornell", "minesweeper"]


def raw(nodes):
    return nodes.whole.node_columns.values.astype(np.float32)


def propagated(nodes):
    encoder = NodeEncoder.fit(nodes.whole, np.random.default_rng(0))
    return encoder.transform(nodes.whole).inputs["far"]


# Each row's transformer, the sets that it runs on, and its number of seeds.
ROWS = {
    "**Default**": (DSGASNodeTransformer(), SETS, 3),
    "Untrained (`max_epochs=0`)": (DSGASNodeTransformer(max_epochs=0), SETS, 3),
    '`search="none"`': (DSGASNodeTransformer(search="none"), SETS, 3),
    "Propagated features (`far`)": (FunctionTransformer(propagated), SETS, 3),
    "Raw features": (FunctionTransformer(raw), SETS, 3),
}
load = cache(fetch_nodes)


def logistic_auc(Z, y, train, valid, test):
    fits = (LogisticRegression(alpha=1 / C, max_iter=300).fit(Z[train], y[train]) for C in (1, 100))
    outputs = [fit.decision_function(Z) for fit in fits]
    return roc_auc_score(
        y[test], max(outputs, key=lambda o: roc_auc_score(y[valid], o[valid]))[test]
    )


def measure(row, name, seed):
    data = load(name)
    if name == "minesweeper":  # Its classes are unbalanced, so it is scored by ROC-AUC.
        Z, y = seeded(ROWS[row][0], seed).fit_transform(data.data), data.target
        return np.mean([logistic_auc(Z, y, *split) for split in data.splits])
    return evaluate_nodes(
        ROWS[row][0], data.data, data.target, splits=data.splits, seeds=[seed]
    ).mean


if __name__ == "__main__":
    options = arguments(__doc__, rows=ROWS, sets=SETS, seeds=range(3))
    print_scores("Accuracy", fill("nodes", options, ROWS, measure))
