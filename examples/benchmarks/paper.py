"""Our version of the paper's table 2, and its ablations. It resumes where it was stopped."""

from functools import cache, partial

import numpy as np
import torch
from common import arguments, cell, print_table, spread
from scipy import sparse
from sklearn.metrics import roc_auc_score
from torch_geometric.data import Data

from sklearn_dsgas import (
    DARTS,
    Architecture,
    DSGASNodeTransformer,
    DSGASTransformer,
    paper_settings,
)
from sklearn_dsgas.datasets import fetch_graphs, fetch_nodes
from sklearn_dsgas.evaluation import evaluate_graphs, evaluate_nodes

GRAPHS = ["PROTEINS", "DD", "MUTAG", "IMDB-BINARY"]
NODES = ["CS", "Computers", "Physics", "Photo", "Cora", "CiteSeer"]
SMALL = ["PROTEINS", "MUTAG", "IMDB-BINARY", "Cora", "CiteSeer"]
"""These get three seeds, and the others one."""
# Tables 2 and 8 of Zhang et al. (2023), in the order of the sets above.
REPORTED = {
    "GCN": [72.8, 77.0, 78.6, 63.5, 93.0, 86.0, 95.7, 90.8, None, None],
    "GAT": [72.3, 77.5, 78.0, 54.4, 93.4, 85.8, 95.6, 91.4, None, None],
    "GIN": [72.6, 77.3, 86.3, 70.7, 93.1, 76.7, 95.3, 91.1, None, None],
    "SAGE": [72.9, 77.1, 78.3, 53.0, 93.2, 78.4, 95.4, 89.2, None, None],
    "GraphConv": [72.1, 77.3, 87.2, 71.1, 93.1, 74.7, 95.3, 91.5, None, None],
    "MLP": [70.5, 76.1, 74.8, 50.3, 91.5, 56.6, 94.6, 87.4, None, None],
    "Random": [74.5, 74.8, 82.1, 69.0, 92.9, 84.8, 95.4, 91.1, None, None],
    "DARTS": [73.6, 75.7, 86.5, 70.4, 92.8, 79.7, 95.2, 91.5, 78.4, 71.1],
    "GraphNAS": [73.6, 75.2, 77.5, 62.7, 91.6, 69.0, 94.5, 89.3, 81.5, 70.4],
    "PAS": [74.6, 76.5, 84.0, 64.6, *[None] * 6],
    "GASSO": [*[None] * 4, 93.1, 84.9, 95.7, 92.0, 80.2, 69.5],
    "DSGAS": [76.0, 78.4, 88.7, 72.0, 93.5, 86.6, 95.7, 93.3, 83.5, 72.2],
}
ABLATIONS = {
    "without the contrast": "contrast",
    "and without routing": "routing",
    "and with one factor": "factors",
}
UNTRAINED = "DSGAS, untrained"
OURS = {
    "PAS, our defaults": {"k": 1, "space": "pas", "search": "gumbel"},
    "GASSO, our defaults": {"k": 1, "search": "gasso"},
}
ROWS = [*REPORTED, *ABLATIONS, UNTRAINED, *OURS]


@cache
def load(name):
    return (fetch_graphs if name in GRAPHS else fetch_nodes)(name)


def transformer(row, level):
    """Return a row's model. All but `OURS` share the preset's sizes, task and budget."""
    settings = paper_settings(level, without=ABLATIONS.get(row))
    if row in OURS:
        settings = OURS[row]
    elif row == UNTRAINED:
        settings["max_epochs"] = 0
    elif row == "PAS":
        settings |= {"k": 1, "space": "pas", "search": "gumbel"}
    elif row == "DARTS":
        settings |= {"k": 1, "search": DARTS(equal_scales=settings["search"].equal_scales)}
    elif row in ("Random", "GraphNAS", "GASSO"):
        settings |= {"k": 1, "search": row.lower()}
    elif row in REPORTED and row != "DSGAS":
        layers = range(1, settings["n_layers"] + 1)
        choices = {f"aggregation_{i}": [row.lower()] for i in layers}
        if level == "graphs":  # As in GraphCL: every layer is summed, and the sums are joined.
            choices |= {f"pooling_{i}": ["sum"] for i in layers} | {"merging": ["concat"]}
        settings |= {"k": 1, "search": Architecture(choices)}
    return (DSGASTransformer if level == "graphs" else DSGASNodeTransformer)(**settings)


def accuracy(row, name, seed):
    data = load(name)
    if name in GRAPHS:
        return evaluate_graphs(
            transformer(row, "graphs"), data.data, data.target, seeds=[seed]
        ).mean
    model = transformer(row, "nodes")
    return evaluate_nodes(model, data.data, data.target, splits=data.splits, seeds=[seed]).mean


def entry(row, name, options):
    """Return our accuracy, and the paper's in brackets."""
    if row.startswith("GASSO" if name in GRAPHS else "PAS"):
        return ""
    seeds = [seed for seed in options.seeds if name in SMALL or seed % 100 == 0]
    runs = {s: None if options.show else partial(accuracy, row, name, s) for s in seeds}
    ours = [cell(run, "paper", row, name, seed) for seed, run in runs.items()]
    ours = [score for score in ours if score is not None]
    theirs = REPORTED[row][(GRAPHS + NODES).index(name)] if row in REPORTED else None
    return f"{100 * np.mean(ours):.1f}" + (f" ({theirs})" if theirs else "") if ours else ""


def on_noisy_cora(settings, seed):
    """Add as many random edges as there are; return the accuracies, and how well weights tell."""
    data = load("Cora")
    graph, n = data.data.whole, len(data.target)
    real = sparse.coo_array((np.ones(graph.edges.shape[1]), graph.edges), (n, n)).toarray() > 0
    free = np.transpose(np.triu(~real, 1).nonzero())
    added = np.random.default_rng(seed).choice(free, real.sum() // 2, replace=False).T
    edges = np.c_[graph.edges, added, added[::-1]]
    noisy = Data(torch.tensor(graph.node_columns.values.toarray()).float(), torch.tensor(edges))
    models = {
        name: DSGASNodeTransformer(**settings | {"k": 1, "search": name.lower()}, random_state=seed)
        for name in ("DARTS", "GASSO")
    }
    scores = {
        name: evaluate_nodes(model, noisy, data.target, splits=data.splits, seeds=[seed]).mean
        for name, model in models.items()
    }
    weights = models["GASSO"].fit(noisy).edge_weights(noisy)[*edges]
    return scores | {"AUC of the weights": roc_auc_score(real[*edges], weights)}


if __name__ == "__main__":
    options = arguments(
        __doc__, rows=ROWS, sets=GRAPHS + NODES, seeds=range(3), parts=["table", "noise"]
    )
    for level in (GRAPHS, NODES) if "table" in options.parts else ():
        names = [name for name in level if name in options.sets]
        table = {row: {name: entry(row, name, options) for name in names} for row in options.rows}
        print_table("Accuracy (the paper's)", table)
    if "noise" in options.parts:
        rows = {}
        for row, settings in {"The preset": paper_settings("nodes"), "Defaults": {}}.items():
            runs = [
                cell(None if options.show else partial(on_noisy_cora, settings, s), "noise", row, s)
                for s in options.seeds
            ]
            rows[row] = {key: [run[key] for run in runs if run] for key in runs[0] or ()}
        print_table(
            "Noisy Cora", {row: {k: spread(v) for k, v in own.items()} for row, own in rows.items()}
        )
