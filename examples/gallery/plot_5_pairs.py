"""
Predicting links
================

Two parts of the edges are hidden before the graph is embedded. A classifier learns from the first,
and is scored on the second.
"""

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import RocCurveDisplay
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_dsgas import DSGASNodeTransformer, Nodes, link_features

graph = nx.powerlaw_cluster_graph(600, 4, 0.8, seed=0)
edges = pd.DataFrame(graph.edges, columns=["source", "target"])
known, hidden = train_test_split(edges, test_size=0.15, random_state=0)
absent = pd.DataFrame(nx.non_edges(graph), columns=edges.columns).sample(
    len(hidden), random_state=0
)

nodes = Nodes.from_tables(known, pd.DataFrame({"node": graph.nodes}))
model = DSGASNodeTransformer(random_state=0).fit(nodes)
X = link_features(model, nodes, pd.concat([hidden, absent]))
y = np.arange(len(X)) < len(hidden)

# %%
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
judge = make_pipeline(StandardScaler(), LogisticRegression()).fit(X_train, y_train)
display = RocCurveDisplay.from_estimator(judge, X_test, y_test, name="Hidden links")
