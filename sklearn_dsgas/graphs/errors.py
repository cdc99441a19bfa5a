"""Errors that point at one graph, and the limits on input."""

from collections.abc import Iterator
from contextlib import contextmanager

MAX_NODES = 200_000_000
"""Nodes in one collection."""
MAX_EDGES = 1_000_000_000
"""Directed edges in one collection."""
MAX_COLUMNS = 10_000_000
"""Attribute columns of nodes or edges."""
MAX_ARCHIVE_BYTES = 16 * 2**30
"""The unpacked size of a zip file."""


class GraphError(ValueError):
    """A fault in one graph of a collection.

    Parameters
    ----------
    index : int
        The graph's position in the collection, from 0.
    cause : str
        The rest of the sentence that starts with the graph's name.
    """

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index, self.cause = int(index), cause

    def __str__(self) -> str:
        return f"Graph {self.index} {self.cause}"


@contextmanager
def starting_at(offset: int) -> Iterator[None]:
    """Renumber the errors of a chunk whose first graph is at `offset`."""
    try:
        yield
    except GraphError as error:
        raise GraphError(error.index + offset, error.cause) from None


def check_limit(count: float, limit: int, what: str) -> None:
    """Refuse a size past a limit, before anything of that size is allocated."""
    if count > limit:
        raise ValueError(f"The input has {int(count):,} {what}; the limit is {limit:,}.")
