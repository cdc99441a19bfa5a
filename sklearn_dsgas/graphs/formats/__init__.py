"""One reader for each input format, and the dispatch between them."""

from sklearn_dsgas.graphs.formats.dispatch import is_graph, read, read_chunks

__all__ = ["is_graph", "read", "read_chunks"]
