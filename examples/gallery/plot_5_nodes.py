"""
Nodes from tables
=================

A table of edges and a table of nodes become rows that scikit-learn can split. The graph is
generated: three groups whose members mostly link to each other, with noisy features.
"""

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from sklearn_dsgas import DSGASNodeTransformer, Nodes
from sklearn_dsgas.plotting import FactorEmbeddingDisplay

rng, group = np.random.default_rng(0), np.arange(450) // 150
edges = pd.DataFrame(
    nx.planted_partition_graph(3, 150, 0.05, 0.004, seed=0).edges, columns=["a", "b"]
)
table = pd.DataFrame(1.5 * np.eye(3)[group] + rng.normal(size=(450, 3)), columns=["u", "v", "w"])
table["id"] = table.index

nodes = Nodes.from_tables(
    edges, table, source="a", target="b", node="id", node_attributes=["u", "v", "w"]
)
model = DSGASNodeTransformer(random_state=0).fit(nodes)
for name, X in {"Features": table[["u", "v", "w"]], "Embeddings": model.transform(nodes)}.items():
    print(f"{name}: {cross_val_score(LogisticRegression(), X, group).mean():.1%}")

# %%
print(model.describe_factors(), model.architecture_, sep="\n\n")

# %%
display = FactorEmbeddingDisplay.from_estimator(model, nodes, group)
