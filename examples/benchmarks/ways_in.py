"""The time to pack each format, beside the time to embed the same molecules."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from common import arguments, print_table, rounded, seconds
from scipy import sparse

from sklearn_dsgas import DSGASTransformer, Graphs
from sklearn_dsgas.datasets import get_data_home

DISTINCT = 1000


def formats(smiles, n):
    """Return a function for each way in, on `n` graphs that repeat the given molecules."""
    index = np.arange(n) % len(smiles)
    distinct = Graphs.from_smiles(smiles)
    data, packed, networks = distinct.to_pyg(), distinct[index].packed, []
    for graph in data:
        networks.append(nx.Graph())
        networks[-1].add_nodes_from((i, {"label": x}) for i, x in enumerate(graph.x[:, 0].tolist()))
        networks[-1].add_edges_from(graph.edge_index.T.tolist())
    dense = [nx.to_numpy_array(graph) for graph in networks]
    source, target = packed.edges
    edges = {"graph": np.arange(n).repeat(packed.n_edges), "source": source, "target": target}
    lists = {"PyG": data, "networkx": networks, "scipy": [*map(sparse.csr_array, dense)]}
    lists["dense"] = dense
    return {
        **{name: partial(Graphs, [items[i] for i in index]) for name, items in lists.items()},
        "tables": partial(Graphs.from_tables, pd.DataFrame(edges), directed=True),
        "SMILES": partial(Graphs.from_smiles, smiles[index]),
        "transform": partial(
            DSGASTransformer(max_epochs=0).fit(distinct).transform, Graphs(packed)
        ),
    }


if __name__ == "__main__":
    table, rows = pd.read_csv(get_data_home() / "molecules" / "HIV.csv.gz", nrows=DISTINCT), {}
    for n in arguments(__doc__, sizes=[1000, 100_000]).sizes:
        runs = formats(table.smiles.to_numpy(), n)
        rows[f"{n:,}"] = {name: rounded(seconds(run), 2) for name, run in runs.items()}
    print_table("Seconds for so many graphs", rows)
