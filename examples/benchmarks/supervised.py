"""The classifier and the regressor with all labels, beside hand-written networks."""

import time
from functools import cache

import hand_written
import molecules
import numpy as np
import torch
from common import arguments, fill, print_table
from scale import peak_gigabytes
from scipy import sparse
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import accuracy_score, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split
from torch_geometric.data import Data

from sklearn_dsgas import DSGASClassifier, DSGASRegressor, Graphs
from sklearn_dsgas.datasets import fetch_nodes

REGRESSION, ASSAYS = ["Lipophilicity", "ESOL"], ["Tox21", "molhiv"]
NODES = ["minesweeper", "chameleon_filtered", "Photo", "CS"]
SETS = [*REGRESSION, *ASSAYS, *NODES]
PLAIN, FOREST = "Hand-written network", "Forest on RDKit's descriptors"
ROWS = {
    "**Default**": ({}, SETS, 3),
    'Drawn (`search="none"`)': ({"search": "none"}, SETS, 3),
    "Frozen embeddings (`max_epochs=0`)": ({"max_epochs": 0}, SETS, 3),
    PLAIN: ({}, SETS, 3),
    FOREST: ({}, REGRESSION, 3),
}


@cache
def load(name):
    if name in NODES:
        return fetch_nodes(name, return_X_y=True)
    return Graphs.from_smiles(molecules.table(name)[0]), molecules.table(name)[1]


@cache
def as_pyg(name):
    if name not in NODES:
        return [*map(hand_written.molecule_graph, molecules.table(name)[0])]
    graph = load(name)[0].whole
    x = sparse.csr_array(graph.node_columns.values).toarray()
    return Data(x=torch.tensor(x).float(), edge_index=torch.tensor(graph.edges).long())


def split(name, seed):
    """Return the training, validation and test positions; the estimator may draw the second."""
    if name in ASSAYS:
        return molecules.scaffold_split(name)
    if name in NODES[:2]:  # Seeds from 100 get the splits that no reported figure uses.
        return fetch_nodes(name).splits[seed if seed < 100 else 3 + seed % 100]
    rows = np.arange(len(load(name)[1]))
    known, test = train_test_split(rows, test_size=0.2, random_state=seed)
    cut = len(known) * 3 // 4 if name in NODES else len(known)
    return known[:cut], known[cut:], test


def quality(name, y, outputs):
    """Return the RMSE, or in percent the mean ROC-AUC or the accuracy."""
    if name in REGRESSION:
        return root_mean_squared_error(y, outputs)
    if name in NODES[1:]:
        return 100 * accuracy_score(y, outputs.argmax(1))
    y = y.reshape(len(y), -1)
    tasks = zip(y.T, outputs.reshape(len(y), -1).T[-y.shape[1] :], ~np.isnan(y.T), strict=True)
    return 100 * np.mean([roc_auc_score(t[k], o[k]) for t, o, k in tasks if len(set(t[k])) > 1])


def measure(row, name, seed):
    (X, y), (train, valid, test) = load(name), split(name, seed)
    known, notes = np.r_[train, valid], {}
    if row in (PLAIN, FOREST):
        X = as_pyg(name) if row == PLAIN else molecules.descriptors(molecules.table(name)[0])
    start = time.process_time()
    if row == FOREST:
        forest = RandomForestRegressor(300, max_features=1 / 3, random_state=seed)
        outputs = forest.fit(X[known], y[known]).predict(X[test])
    elif row == PLAIN and name in NODES:
        outputs = hand_written.on_nodes(X, y, train, valid, test, seed)
    elif row == PLAIN:
        outputs = hand_written.on_molecules(X, y, known, test, name in REGRESSION, seed)
    else:
        kind = DSGASRegressor if name in REGRESSION else DSGASClassifier
        model = kind(**ROWS[row][0], random_state=seed)
        model.fit(X[known], y[known], np.arange(len(train), len(known)) if len(valid) else None)
        outputs = getattr(model, "predict_proba", model.predict)(X[test])
        notes = {"model": model.describe(), "gigabytes": peak_gigabytes()}
    seconds = time.process_time() - start
    return {"quality": quality(name, y[test], outputs), "seconds": seconds, **notes}


def summary(name, runs, key):
    values = [run[key] for run in runs]
    if key == "seconds":
        return f"{np.mean(values):.0f}"
    digits = 3 if name in REGRESSION else 1
    deviation = f"±{np.std(values):.{digits}f}" if len(values) > 2 else f" ({len(values)})"
    return f"{np.mean(values):.{digits}f}{deviation}"


if __name__ == "__main__":
    options = arguments(__doc__, rows=ROWS, sets=SETS, seeds=range(3))
    results = fill("supervised", options, ROWS, measure)
    for key, title in (("quality", "RMSE, ROC-AUC or accuracy"), ("seconds", "CPU seconds")):
        rows = {
            row: {name: summary(name, runs, key) for name, runs in sets.items() if runs}
            for row, sets in results.items()
        }
        print_table(title, rows)
    peak = max(run.get("gigabytes", 0) for s in results.values() for c in s.values() for run in c)
    print(f"\nThe peak memory of a process that fitted our models was {peak:.1f} GB.")
