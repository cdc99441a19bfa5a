"""One reader for each input format, and the dispatch between them."""

from sklearn_dsgas.graphs.formats.dispatch import (
    Graph,
    GraphsLike,
    is_a,
    is_graph,
    read,
    read_chunks,
)

__all__ = ["Graph", "GraphsLike", "is_a", "is_graph", "read", "read_chunks"]
