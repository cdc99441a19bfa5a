"""Classification with 1%, 5% and 10% of the labels. It resumes where it was stopped."""

from functools import cache, partial
from itertools import product

import numpy as np
from common import arguments, cell, print_scores
from molecules import fingerprints, scaffold_split, table
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import train_test_split

from sklearn_dsgas import DSGASClassifier, DSGASNodeTransformer, DSGASTransformer, Graphs, Nodes
from sklearn_dsgas.datasets import fetch_graphs, fetch_nodes

SETS, RATES = ["molhiv", "NCI1", "Photo", "CS"], [1, 5, 10]
FOREST = "a forest on Morgan fingerprints"
ROWS = {
    "`DSGASClassifier`": {},
    "`pretrain=False`": {"pretrain": False},
    "`max_epochs=0`": {"max_epochs": 0},
    FOREST: {},
}


@cache
def load(name):
    if name != "molhiv":
        return (fetch_graphs if name == "NCI1" else fetch_nodes)(name, return_X_y=True)
    return Graphs.from_smiles(table(name)[0]), table(name)[1]


@cache
def morgan():
    return fingerprints(table("molhiv")[0])


@cache
def pretrained(name, seed):
    X, _ = load(name)
    kind = DSGASNodeTransformer if isinstance(X, Nodes) else DSGASTransformer
    return kind(random_state=seed).fit(X)


def split(name, rate, seed):
    """Return the labelled training and validation positions, and the test positions."""
    y = load(name)[1]
    if name == "molhiv":
        train, valid, test = scaffold_split(name)
    else:  # 6:2:2, as the paper splits its own data.
        train, rest = train_test_split(np.arange(len(y)), test_size=0.4, random_state=seed)
        valid, test = np.array_split(rest, 2)
    rng = np.random.default_rng(seed)

    def some(part):
        classes = (rng.permutation(part[y[part] == c]) for c in np.unique(y[part]))
        return np.concatenate([c[: max(round(len(c) * rate / 100), 1)] for c in classes])

    return some(train), some(valid), test


def measure(row, name, rate, seed):
    (X, y), (train, valid, test) = load(name), split(name, rate, seed)
    known = np.r_[train, valid]
    if row == FOREST:
        forest = RandomForestClassifier(300, random_state=seed).fit(morgan()[known], y[known])
        proba = forest.predict_proba(morgan()[test])
    else:
        transformer = pretrained(name, seed) if ROWS[row].get("pretrain", True) else None
        model = DSGASClassifier(transformer, **ROWS[row], random_state=seed)
        model.fit(X, np.where(np.isin(np.arange(len(y)), known), y, np.nan), validation=valid)
        proba = model.predict_proba(X[test])
    if name == "molhiv":
        return roc_auc_score(y[test], proba[:, 1])
    return accuracy_score(y[test], proba.argmax(1))


if __name__ == "__main__":
    options = arguments(__doc__, rows=ROWS, sets=SETS, rates=RATES, seeds=range(3))
    scores = {}
    for name, row, rate in product(options.sets, options.rows, options.rates):
        if name == "molhiv" or row != FOREST:
            runs = {seed: partial(measure, row, name, rate, seed) for seed in options.seeds}
            cells = (
                cell(None if options.show else run, "few labels", row, name, rate, seed)
                for seed, run in runs.items()
            )
            own = scores.setdefault(f"{name}, {row}", {})
            own[f"{rate}%"] = [score for score in cells if score is not None]
    print_scores("Share of the labels", scores)
