"""The only code that knows input formats: graphs in, packed and encoded arrays out."""

from sklearn_dsgas.graphs.collection import Graphs
from sklearn_dsgas.graphs.columns import Columns, Matrix
from sklearn_dsgas.graphs.encoding import Encoded, Encoder
from sklearn_dsgas.graphs.errors import GraphError, check_limit, starting_at
from sklearn_dsgas.graphs.formats import read, read_chunks
from sklearn_dsgas.graphs.packed import Packed, cut, offsets
from sklearn_dsgas.graphs.packing import pack

__all__ = [
    "Columns",
    "Encoded",
    "Encoder",
    "GraphError",
    "Graphs",
    "Matrix",
    "Packed",
    "check_limit",
    "cut",
    "offsets",
    "pack",
    "read",
    "read_chunks",
    "starting_at",
]
