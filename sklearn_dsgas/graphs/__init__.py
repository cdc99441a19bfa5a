"""The only code that knows input formats: graphs in, packed arrays out."""

from sklearn_dsgas.graphs.collection import Graphs
from sklearn_dsgas.graphs.columns import Columns, Matrix
from sklearn_dsgas.graphs.errors import GraphError, check_limit, starting_at
from sklearn_dsgas.graphs.formats import is_graph, read, read_chunks
from sklearn_dsgas.graphs.nodes import Nodes, are_nodes, as_nodes
from sklearn_dsgas.graphs.packed import Packed, cut, offsets, spans
from sklearn_dsgas.graphs.packing import pack

__all__ = [
    "Columns",
    "GraphError",
    "Graphs",
    "Matrix",
    "Nodes",
    "Packed",
    "are_nodes",
    "as_nodes",
    "check_limit",
    "cut",
    "is_graph",
    "offsets",
    "pack",
    "read",
    "read_chunks",
    "spans",
    "starting_at",
]
