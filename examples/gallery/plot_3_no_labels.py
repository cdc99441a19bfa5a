"""
Clusters and nearest neighbours
===============================

Four families of random graphs, which have no features and no labels.
"""

import networkx as nx
import numpy as np
from matplotlib import pyplot
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from sklearn_dsgas import DSGASTransformer

makers = [
    lambda n, seed: nx.gnm_random_graph(n, 2 * n, seed),
    lambda n, seed: nx.barabasi_albert_graph(n, 1, seed),
    lambda n, seed: nx.watts_strogatz_graph(n, 4, 0.1, seed),
    lambda n, seed: nx.random_regular_graph(4, n, seed),
]
graphs = [make(24 + seed % 8, seed) for make in makers for seed in range(40)]
Z = DSGASTransformer(max_epochs=4, random_state=0).fit_transform(graphs)

clusters = KMeans(4, n_init=10, random_state=0).fit_predict(Z)
print(f"Agreement with the families: {adjusted_rand_score(np.arange(160) // 40, clusters):.2f}")

# %%
# Each row shows a graph, and then its three nearest neighbours.
nearest = NearestNeighbors(n_neighbors=4).fit(Z).kneighbors(Z[::40], return_distance=False)
_, axes = pyplot.subplots(4, 4, figsize=(7, 7), layout="constrained")
for (row, column), i in np.ndenumerate(nearest):
    layout = nx.spring_layout(graphs[i], seed=0)
    nx.draw(graphs[i], layout, axes[row, column], node_size=12, node_color=f"C{clusters[i]}")
