"""Accuracy and time of every searcher. It resumes where it was stopped."""

from functools import partial

import numpy as np
from common import arguments, fill, print_scores, print_table, seconds

from sklearn_dsgas import DSGASNodeTransformer, DSGASTransformer
from sklearn_dsgas.datasets import fetch_graphs, fetch_nodes
from sklearn_dsgas.evaluation import folds, logistic_accuracy, svm_accuracies
from sklearn_dsgas.search import SEARCHES

SETS = ["MUTAG", "PROTEINS", "IMDB-BINARY", "Cora"]
ROWS = {
    **{name: {"search": name} for name in SEARCHES if name != "gasso"},
    "tpe, autognn space": {"search": "tpe", "space": "autognn"},
    "random, 4 trials from scratch": {
        "search": "random",
        "search__n_trials": 4,
        "search__share_weights": False,
    },
}


def measure(row, name, seed):
    data = (fetch_nodes if name == "Cora" else fetch_graphs)(name)
    kind = DSGASNodeTransformer if name == "Cora" else DSGASTransformer
    model = kind(random_state=seed).set_params(**ROWS[row])
    duration = seconds(partial(model.fit, data.data))
    Z, y = model.transform(data.data), data.target
    if name == "Cora":
        accuracy = logistic_accuracy(Z, y, data.splits[0])
    else:
        accuracy = svm_accuracies(Z, y, folds(y, seed)).mean()
    return {"accuracy": accuracy, "fit": duration, "trials": model.trials_.get("fit_time", [])}


if __name__ == "__main__":
    options = arguments(__doc__, rows=ROWS, sets=SETS, seeds=[0])
    results = fill("searchers", options, dict.fromkeys(ROWS, (SETS, 100)), measure)

    def table(summarise):
        return {r: {n: summarise(c) for n, c in sets.items()} for r, sets in results.items()}

    def mean_time(key, cells):
        values = np.hstack([[], *(result[key] for result in cells)])
        return f"{values.mean():.3g}" if len(values) else ""

    print_scores("Accuracy", table(lambda cells: [result["accuracy"] for result in cells]))
    print_table("Seconds a fit", table(partial(mean_time, "fit")))
    print_table("Seconds a trial", table(partial(mean_time, "trials")))
