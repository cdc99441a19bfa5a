"""The only code that knows input formats: graphs in, packed arrays out."""

from sklearn_dsgas.graphs.cells import to_columns
from sklearn_dsgas.graphs.collection import Graphs, ids_of
from sklearn_dsgas.graphs.columns import Columns
from sklearn_dsgas.graphs.errors import GraphError, check_limit, starting_at
from sklearn_dsgas.graphs.formats import GraphsLike, is_graph, read, read_chunks
from sklearn_dsgas.graphs.matrices import Matrix
from sklearn_dsgas.graphs.molecules import is_molecule
from sklearn_dsgas.graphs.nodes import Nodes, NodesLike, are_nodes, as_nodes
from sklearn_dsgas.graphs.packed import Packed, offsets, spans, split_by_size
from sklearn_dsgas.graphs.packing import in_id_order, pack

__all__ = [
    "Columns",
    "GraphError",
    "Graphs",
    "GraphsLike",
    "Matrix",
    "Nodes",
    "NodesLike",
    "Packed",
    "are_nodes",
    "as_nodes",
    "check_limit",
    "ids_of",
    "in_id_order",
    "is_graph",
    "is_molecule",
    "offsets",
    "pack",
    "read",
    "read_chunks",
    "spans",
    "split_by_size",
    "starting_at",
    "to_columns",
]
