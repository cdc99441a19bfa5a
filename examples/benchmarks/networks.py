"""Networks with no features, typed graphs and links. It resumes where it was stopped."""

import gzip
import warnings
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import torch
from common import arguments, fill, print_scores, print_table, seconds
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import (
    adjusted_rand_score,
    f1_score,
    normalized_mutual_info_score,
    roc_auc_score,
)
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler
from torch_geometric import seed_everything
from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import RandomLinkSplit

from sklearn_dsgas import DSGASNodeTransformer, Nodes, link_features
from sklearn_dsgas.datasets import fetch_nodes, get_data_home
from sklearn_dsgas.evaluation import logistic_accuracy

HOME = get_data_home()
PLAIN = ["LastFM", "LastFM NMI", "PPI", "Europe", "USA", "planted 400", "planted 10000"]
TYPED = {"ACM": ("paper", "as"), "DBLP": ("author", "act"), "AMiner": ("paper", "ar")}
TYPES = {"a": "author", "s": "subject", "c": "venue", "t": "term", "r": "reference"}
LINKS = ["Cora", "CiteSeer"]
SETS = [*PLAIN, *TYPED, *LINKS]
ROWS = {
    "**Default**": ({}, SETS, 3),
    "`position=False`": ({"position": False}, [*PLAIN, "AMiner"], 1),
    '`search="none"`': ({"search": "none"}, [*TYPED], 3),
}
warnings.simplefilter("ignore", ConvergenceWarning)


def from_edges(edges, ids):
    edges = pd.DataFrame(np.asarray(edges, int), columns=["source", "target"])
    return Nodes.from_tables(edges, pd.DataFrame({"node": ids}))


@cache
def load(name, seed=None):
    folder = HOME / "featureless"
    if name.startswith("planted"):  # Four groups; a node has 9 edges in its own and 3 outside.
        size = int(name.split()[1]) // 4
        graph = nx.planted_partition_graph(4, size, 9 / size, 1 / size, seed)
        return from_edges(graph.edges, range(4 * size)), np.arange(4 * size) // size
    if name.startswith("LastFM"):
        nodes = pd.read_csv(folder / "lastfm/target.csv.gz")
        return from_edges(
            pd.read_csv(folder / "lastfm/edges.csv.gz"), nodes.id
        ), nodes.target.values
    if name == "PPI":
        with gzip.open(folder / "ppi/members.txt.gz") as lines:
            members = [[*map(int, line.split())] for line in lines]
        edges = np.loadtxt(folder / "ppi/edges.txt.gz")
        ids = range(int(edges.max()) + 1)
        return from_edges(edges, ids), MultiLabelBinarizer(classes=ids).fit_transform(members).T
    nodes = pd.read_csv(folder / f"airports/labels-{name.lower()}-airports.txt", sep=" ")
    edges = np.loadtxt(folder / f"airports/{name.lower()}-airports.edgelist")
    return from_edges(edges, nodes.node), nodes.label.values


def plain(model, name, seed):
    nodes, y = load(name, seed if name.startswith("planted") else None)
    Z, rows = model.fit_transform(nodes), np.arange(len(y))
    if name.startswith("planted") or name.endswith("NMI"):
        measure = normalized_mutual_info_score if name.endswith("NMI") else adjusted_rand_score
        return measure(y, KMeans(len(set(y)), n_init=10, random_state=seed).fit_predict(Z))
    if name == "PPI":  # As is usual there, each node is given as many labels as it has.
        train, test = train_test_split(rows, test_size=0.1, random_state=seed)
        fitted = OneVsRestClassifier(LogisticRegression()).fit(Z[train], y[train])
        rank = (-fitted.decision_function(Z[test])).argsort(1).argsort(1)
        return f1_score(y[test], rank < y[test].sum(1, keepdims=True), average="micro")
    folds = StratifiedKFold(5, shuffle=True, random_state=seed).split(rows, y)
    splits = ((*train_test_split(a, test_size=0.125, random_state=seed), b) for a, b in folds)
    return np.mean([logistic_accuracy(Z, y, split, (0.1, 1, 10)) for split in splits])


def typed(model, name, seed):
    (node_type, others), folder, data = TYPED[name], HOME / "typed" / name.lower(), HeteroData()
    for letter in others:
        edges = np.loadtxt(folder / f"p{letter}.txt.gz", int)
        data["paper", "to", TYPES[letter]].edge_index = torch.tensor(edges.T)
    features = next(map(sparse.load_npz, folder.glob("*_feat.npz")), None)
    Z, y = (
        model.fit_transform(Nodes(data, features, node_type=node_type)),
        np.load(folder / "labels.npy"),
    )
    train, valid, test = (np.load(folder / f"{part}_20.npy") for part in ("train", "val", "test"))
    fits = [
        LogisticRegression(alpha=1 / C).fit(Z[train], y[train]) for C in (0.01, 0.1, 1, 10, 100)
    ]
    scores = [
        [f1_score(y[part], fit.predict(Z[part]), average="macro") for part in (valid, test)]
        for fit in fits
    ]
    return max(scores, key=lambda own: own[0])[1]


def links(model, name, seed):
    graph = fetch_nodes(name).data.whole
    x, edges = torch.tensor(graph.node_columns.values.toarray()), torch.tensor(graph.edges).long()
    seed_everything(seed)
    known, valid, test = RandomLinkSplit(0.05, 0.1, is_undirected=True)(Data(x, edges))
    model.fit(known)
    X_valid, X_test = (link_features(model, known, p.edge_label_index.T) for p in (valid, test))
    judge = make_pipeline(StandardScaler(), LogisticRegression()).fit(X_valid, valid.edge_label)
    return roc_auc_score(test.edge_label, judge.decision_function(X_test))


def measure(row, name, seed):
    model = DSGASNodeTransformer(**ROWS[row][0], random_state=seed)
    return (typed if name in TYPED else links if name in LINKS else plain)(model, name, seed)


def timing():
    from sknetwork.embedding import Spectral

    nodes = load("LastFM")[0]
    adjacency = sparse.csr_matrix((nodes.whole.edge_weights(), nodes.whole.edges))
    ours = seconds(lambda: DSGASNodeTransformer(random_state=0).fit_transform(nodes), 2)
    theirs = seconds(lambda: Spectral(128).fit_transform(adjacency), 2)
    return {"`fit_transform`": f"{ours:.1f}", "scikit-network's `Spectral(128)`": f"{theirs:.1f}"}


if __name__ == "__main__":
    options = arguments(__doc__, rows=ROWS, sets=SETS, seeds=range(3), parts=["scores", "time"])
    if "scores" in options.parts:
        results = fill("networks", options, ROWS, measure)
        for title, names in {"No features": PLAIN, "Macro-F1": TYPED, "Link AUC": LINKS}.items():
            print_scores(
                title,
                {row: {n: s for n, s in own.items() if n in names} for row, own in results.items()},
            )
    if "time" in options.parts and not options.show:
        print_table("Seconds", {"LastFM": timing()})
