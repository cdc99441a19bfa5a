"""Classification with 1%, 5% and 10% of the labels. It resumes where it was stopped."""

from functools import cache, partial

import numpy as np
import pandas as pd
from common import arguments, cell, print_scores
from molecules import fingerprints
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score
from sklearn.model_selection import train_test_split

from sklearn_dsgas import DSGASClassifier, DSGASNodeTransformer, DSGASTransformer, Graphs, Nodes
from sklearn_dsgas.datasets import fetch_graphs, fetch_nodes, get_data_home

SETS, RATES = ["molhiv", "NCI1", "Photo", "CS"], [1, 5, 10]
ROWS = ["DSGASClassifier", "pretrain=False", "frozen embeddings", "Morgan forest"]
MOLECULES = get_data_home() / "molecules"


@cache
def load(name):
    if name != "molhiv":
        return (fetch_graphs if name == "NCI1" else fetch_nodes)(name, return_X_y=True)
    table = pd.read_csv(MOLECULES / "HIV.csv.gz")
    return Graphs.from_smiles(table.smiles), table.HIV_active.to_numpy()


@cache
def morgan():
    return fingerprints(pd.read_csv(MOLECULES / "HIV.csv.gz").smiles)


@cache
def pretrained(name, seed):
    X, _ = load(name)
    kind = DSGASNodeTransformer if isinstance(X, Nodes) else DSGASTransformer
    return kind(random_state=seed).fit(X)


def split(name, rate, seed):
    """Return the labelled training and validation positions, and the test positions."""
    y = load(name)[1]
    if name == "molhiv":
        folder = MOLECULES / "ogbg_molhiv_scaffold_split"
        parts = ("train", "valid", "test")
        train, valid, test = (np.loadtxt(next(folder.glob(f"{p}*")), int) for p in parts)
    else:  # 6:2:2, as the paper splits its own data.
        train, rest = train_test_split(np.arange(len(y)), test_size=0.4, random_state=seed)
        valid, test = np.array_split(rest, 2)
    rng = np.random.default_rng(seed)

    def some(part):
        classes = (rng.permutation(part[y[part] == c]) for c in np.unique(y[part]))
        return np.concatenate([c[: max(round(len(c) * rate / 100), 1)] for c in classes])

    return some(train), some(valid), test


def frozen(rows, y, train, valid, test):
    """Choose C on validation, then refit on both parts, as the classifier's last layer is."""
    length = np.sqrt(rows(train).var(0).sum())
    train_rows, valid_rows = rows(train) / length, rows(valid) / length

    def loss(C):
        model = LogisticRegression(C=C, max_iter=300).fit(train_rows, y[train])
        return log_loss(y[valid], model.predict_proba(valid_rows), labels=model.classes_)

    model = LogisticRegression(C=min([1, 4, 16, 64, 256, 1024], key=loss), max_iter=300)
    model.fit(np.r_[train_rows, valid_rows], y[np.r_[train, valid]])
    return model.predict_proba(rows(test) / length)


def measure(row, name, rate, seed):
    (X, y), (train, valid, test) = load(name), split(name, rate, seed)
    known = np.r_[train, valid]
    if row == "frozen embeddings":
        used = np.sort(np.r_[known, test])
        Z = pretrained(name, seed).transform(X[used])
        proba = frozen(lambda part: Z[used.searchsorted(part)], y, train, valid, test)
    elif row == "Morgan forest":
        forest = RandomForestClassifier(300, random_state=seed).fit(morgan()[known], y[known])
        proba = forest.predict_proba(morgan()[test])
    else:
        pretrain = row == "DSGASClassifier"
        transformer = pretrained(name, seed) if pretrain else None
        model = DSGASClassifier(transformer, pretrain=pretrain, random_state=seed)
        model.fit(X, np.where(np.isin(np.arange(len(y)), known), y, np.nan), validation=valid)
        proba = model.predict_proba(X[test])
    if name == "molhiv":
        return roc_auc_score(y[test], proba[:, 1])
    return accuracy_score(y[test], proba.argmax(1))


if __name__ == "__main__":
    options = arguments(__doc__, rows=ROWS, sets=SETS, rates=RATES, seeds=range(3))
    for name in options.sets:
        scores = {}
        for row in (row for row in options.rows if name == "molhiv" or row != "Morgan forest"):
            scores[row] = {f"{rate}%": [] for rate in options.rates}
            for rate, seed in ((rate, seed) for rate in options.rates for seed in options.seeds):
                run = None if options.show else partial(measure, row, name, rate, seed)
                if (score := cell(run, "few labels", row, name, rate, seed)) is not None:
                    scores[row][f"{rate}%"].append(score)
        print_scores(name, scores)
