"""What the factors learn on planted data, and how well the label-free score ranks settings."""

from functools import partial

import numpy as np
from common import arguments, cell, print_table
from scipy.stats import spearmanr

from sklearn_dsgas import DSGASTransformer
from sklearn_dsgas.datasets import fetch_graphs, make_factor_graphs
from sklearn_dsgas.datasets.factors import FACTOR_NAMES
from sklearn_dsgas.evaluation import factor_predictability, folds, specialisation, svm_accuracies

SETTINGS = [
    {"k": k, "hidden_size": width, "n_layers": depth, "readout": readout}
    for k, width, depth in [(1, 4, 1), (1, 16, 3), (2, 8, 2), (4, 4, 3), (4, 32, 1), (4, 32, 3)]
    for readout in ("wide", "searched")
]


def planted(max_epochs, seed):
    graphs, factors = make_factor_graphs(random_state=seed, return_X_y=True)
    Z = DSGASTransformer(max_epochs=max_epochs, random_state=seed).fit_transform(graphs)
    return factor_predictability(Z, factors, k=4).tolist()


def ranking(name):
    (graphs, y), pairs = fetch_graphs(name, return_X_y=True), []
    for settings in SETTINGS:
        model = DSGASTransformer(**settings, max_epochs=2, random_state=0).fit(graphs)
        accuracy = svm_accuracies(model.transform(graphs), y, folds(y, 0), [1]).mean()
        pairs.append((model.score(graphs), accuracy))
    return spearmanr(pairs).statistic


if __name__ == "__main__":
    options = arguments(__doc__, sets=["PROTEINS", "IMDB-BINARY", "NCI1", "ENZYMES"])
    for title, epochs in (("Default", "auto"), ("Untrained", 0)):
        r2 = [cell(partial(planted, epochs, seed), "planted", title, seed) for seed in range(3)]
        rows = {
            f"block {i}": {
                name: f"{value:.2f}" for name, value in zip(FACTOR_NAMES, row, strict=True)
            }
            for i, row in enumerate(np.mean(r2, axis=0))
        }
        print_table(f"{title}: specialisation {np.mean([*map(specialisation, r2)]):.3f}", rows)
    ranks = {name: f"{cell(partial(ranking, name), 'ranking', name):.2f}" for name in options.sets}
    print_table("Score against accuracy", {"Spearman's rank correlation": ranks})
