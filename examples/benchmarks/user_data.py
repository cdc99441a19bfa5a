"""Data as users have it: SMILES, node attributes, and tables of nodes and edges."""

import gzip
import json

import numpy as np
import pandas as pd
from common import arguments, cell, print_scores
from molecules import fingerprints
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from sklearn.svm import SVC

from sklearn_dsgas import DSGASNodeTransformer, DSGASTransformer, Nodes, SmilesToGraphs
from sklearn_dsgas.datasets import fetch_graphs, get_data_home
from sklearn_dsgas.evaluation import evaluate_graphs, evaluate_nodes, folds


def bbbp():
    table = pd.read_csv(get_data_home() / "molecules" / "BBBP.csv.gz")
    embed = make_pipeline(SmilesToGraphs(), DSGASTransformer(random_state=0))
    y, bits = table.p_np, fingerprints(table.smiles)
    rows = {
        "BBBP from SMILES, `SVC()`": (SVC(), embed.fit_transform(table.smiles)),
        "BBBP, Morgan fingerprints, `SVC()`": (SVC(), bits),
        "BBBP, Morgan fingerprints, a forest": (RandomForestClassifier(300, random_state=0), bits),
    }
    return {
        name: [cross_val_score(model, Z, y, cv=folds(y, 0), scoring="roc_auc").mean()]
        for name, (model, Z) in rows.items()
    }


def enzymes():
    scores = {}
    for name, attributes in (
        ("ENZYMES, node labels only", False),
        ("ENZYMES with its continuous attributes", True),
    ):
        graphs, y = fetch_graphs("ENZYMES", node_attributes=attributes, return_X_y=True)
        scores[name] = [evaluate_graphs(DSGASTransformer(), graphs, y, seeds=[0]).mean]
    return scores


def facebook():
    folder = get_data_home() / "edgelist" / "facebook_page_page"
    edges, pages = (pd.read_csv(next(folder.glob(f"*{part}*"))) for part in ("edges", "target"))
    with gzip.open(next(folder.glob("*json*"))) as file:
        words = json.load(file)
    x = MultiLabelBinarizer(sparse_output=True).fit_transform(words[str(i)] for i in pages.id)
    nodes = Nodes.from_tables(edges, pages, source="id_1", target="id_2", node="id", features=x)
    rows = {
        "Facebook pages from tables": (DSGASNodeTransformer(), nodes),
        "Facebook pages, raw features": (FunctionTransformer(), x.astype(np.float32)),
    }
    return {n: [evaluate_nodes(*row, pages.page_type, seeds=[0]).mean] for n, row in rows.items()}


if __name__ == "__main__":
    arguments(__doc__)
    parts = (cell(run, "user data", run.__name__) for run in (bbbp, enzymes, facebook))
    print_scores("Data", {name: {"Score": own} for part in parts for name, own in part.items()})
