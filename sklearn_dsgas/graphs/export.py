"""Packed graphs as PyG objects."""

from typing import TYPE_CHECKING

import numpy as np
import torch

from sklearn_dsgas.graphs.column_types import as_numbers, category_columns
from sklearn_dsgas.graphs.errors import located
from sklearn_dsgas.graphs.labels import usable_columns
from sklearn_dsgas.graphs.matrices import dense
from sklearn_dsgas.graphs.packed import Kind, Packed

if TYPE_CHECKING:
    from torch_geometric.data import Data


def to_pyg(graphs: Packed) -> "list[Data]":
    """Return one ``Data`` for each graph; see `Graphs.to_pyg`."""
    from torch_geometric.data import Data

    n_nodes, n_edges = graphs.n_nodes.tolist(), graphs.n_edges.tolist()
    fields = {"edge_index": torch.tensor(graphs.edges, dtype=torch.long).split(n_edges, dim=1)}
    if (x := _attributes(graphs, "node")).shape[1]:
        fields["x"] = x.split(n_nodes)
    if (chemistry := graphs.node_columns.chemistry).width:
        fields["chemistry"] = torch.tensor(dense(chemistry.values)).float().split(n_nodes)
    if (edge_attr := _attributes(graphs, "edge")).shape[1]:
        fields["edge_attr"] = edge_attr.split(n_edges)
    if graphs.weights is not None or graphs.weighted.any():
        fields["edge_weight"] = torch.tensor(graphs.edge_weights()).float().split(n_edges)
    # A view would pickle the storage of all graphs with each one.
    return [
        Data(**{key: parts[i].clone() for key, parts in fields.items()}, num_nodes=n)
        for i, n in enumerate(n_nodes)
    ]


def _attributes(graphs: Packed, kind: Kind) -> torch.Tensor:
    columns, _ = usable_columns(graphs, kind)
    with located(graphs.locator(kind)):
        columns.check_complete()
        numeric = np.setdiff1d(np.arange(columns.width), category_columns(columns))
    values = dense(columns.values).copy()
    values[:, numeric] = dense(as_numbers(columns, numeric))
    return torch.from_numpy(values).to(torch.float32 if len(numeric) else torch.long)
