"""What the search, the training and the width add, and how `score` ranks settings. It resumes.

The measure is quick: a leave-one-out kernel ridge regression on at most 1,500 graphs.
"""

from functools import cache, partial

import numpy as np
import pandas as pd
from common import arguments, cell, fill, print_scores, print_table
from scipy.stats import spearmanr
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel

from sklearn_dsgas import DSGASTransformer, Graphs
from sklearn_dsgas.datasets import fetch_graphs, get_data_home

MOLECULES = {
    "bace": ("mol", "pIC50"),
    "esol": ("smiles", "measured log solubility in mols per litre"),
    "lipophilicity": ("smiles", "exp"),
}
SETS = ["ENZYMES", "NCI1", "PROTEINS", *MOLECULES]
ROWS = {
    "Default": {},
    "Without Algorithm 1 (`max_epochs=0`)": {"max_epochs": 0},
    'Drawn (`search="none"`)': {"search": "none"},
    "Drawn and untrained": {"search": "none", "max_epochs": 0},
    "`factor_size=32`": {"factor_size": 32},
    "`hidden_size=8`": {"hidden_size": 8},
    "`hidden_size=8`, untrained": {"hidden_size": 8, "max_epochs": 0},
}
RANKED = [
    {"k": k, "hidden_size": width, "n_layers": depth, "readout": readout, "max_epochs": 0}
    for k, width, depth in [(1, 4, 1), (1, 16, 3), (2, 8, 2), (4, 4, 3), (4, 32, 1), (4, 32, 3)]
    for readout in ("wide", "searched")
]


@cache
def load(name):
    if name in MOLECULES:
        table, (smiles, target) = (
            pd.read_csv(get_data_home() / f"molecules/{name}.csv.gz"),
            MOLECULES[name],
        )
        graphs, y = Graphs.from_smiles(table[smiles]), table[target].to_numpy()
    else:
        graphs, y = fetch_graphs(name, return_X_y=True)
    kept = np.sort(np.random.default_rng(0).permutation(len(y))[:1500])
    return graphs[kept], y[kept]


def quick_score(Z, y):
    """Return the accuracy for classes, or the R² for numbers."""
    is_class, Z = y.dtype.kind == "i", Z.astype(float)
    truth = np.eye(y.max() + 1)[y] if is_class else y[:, None]
    values, axes = np.linalg.eigh(rbf_kernel(Z, gamma=0.7 / Z.var(axis=0).sum()))
    ridge = RidgeCV(np.logspace(-3, 1, 9), fit_intercept=False, scoring="r2", store_cv_results=True)
    ridge.fit(axes * values.clip(min=0) ** 0.5, truth - truth.mean(axis=0))
    predicted = ridge.cv_results_[..., ridge.alphas == ridge.alpha_][..., 0] + truth.mean(axis=0)
    return (predicted.argmax(axis=1) == y).mean() if is_class else r2_score(truth, predicted)


def measure(row, name, seed):
    graphs, y = load(name)
    model = DSGASTransformer(**ROWS[row], random_state=seed).fit(graphs)
    steps = sum(epoch["train_batch_count"] for epoch in model.history_)
    return {"score": quick_score(model.transform(graphs), y), "steps": steps}


def ranking(name):
    graphs, y = load(name)
    models = (DSGASTransformer(**settings, random_state=0).fit(graphs) for settings in RANKED)
    return spearmanr([(m.score(graphs), quick_score(m.transform(graphs), y)) for m in models])[0]


if __name__ == "__main__":
    options = arguments(
        __doc__, rows=ROWS, sets=SETS, seeds=range(3), ranked=[*SETS, "IMDB-BINARY"]
    )
    results = fill("search", options, dict.fromkeys(ROWS, (SETS, 100)), measure)

    def table(summarise):
        return {r: {n: summarise(c) for n, c in sets.items() if c} for r, sets in results.items()}

    print_scores("Accuracy, or R²", table(lambda cells: [result["score"] for result in cells]))
    print_table("Steps", table(lambda cells: round(np.mean([result["steps"] for result in cells]))))
    ranks = {
        name: f"{cell(partial(ranking, name), 'ranking', name):.2f}" for name in options.ranked
    }
    print_table("`score` against the measure", {"Spearman's correlation": ranks})
