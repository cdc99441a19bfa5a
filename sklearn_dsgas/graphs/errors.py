"""Errors that point at one graph, node or edge, and the limits on input."""

from collections.abc import Callable, Iterator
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


class RowError(ValueError):
    """A fault in the attributes of one node or edge, raised by code that doesn't know which.

    Parameters
    ----------
    row : int
    cause : str
        Starts with a verb, as in ``"has no attribute 'mass'"``.
    advice : str, optional
        What to do about it, as whole sentences.
    """

    def __init__(self, row: int, cause: str, advice: str = "") -> None:
        super().__init__(row, cause, advice)
        self.row, self.cause, self.advice = int(row), cause, advice

    def at(self, graph: int, place: str) -> GraphError:
        """Return the error that names the graph, and a place in it such as ``"node 'a'"``."""
        return GraphError(graph, f"{self.cause} at {place}. {self.advice}".rstrip())


Locator = Callable[[RowError], ValueError]
"""Turns the number of a row into the place that a user knows it by."""


@contextmanager
def located(locator: Locator) -> Iterator[None]:
    """Give a `RowError` its place."""
    try:
        yield
    except RowError as error:
        raise locator(error) from None


@contextmanager
def starting_at(offset: int) -> Iterator[None]:
    """Renumber the errors of a chunk whose first graph is at `offset`."""
    try:
        yield
    except GraphError as error:
        raise GraphError(error.index + offset, error.cause) from None


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Name a part of a typed graph in errors, in place of "Graph 0"."""
    try:
        yield
    except GraphError as error:
        raise ValueError(f"{subject} {error.cause}") from None


def check_limit(count: float, limit: int, what: str) -> None:
    """Refuse a size past a limit, before anything of that size is allocated."""
    if count > limit:
        raise ValueError(f"The input has {int(count):,} {what}; the limit is {limit:,}.")


def check_size(n_nodes: float, n_edges: float) -> None:
    """Refuse a collection with too many nodes or edges."""
    check_limit(n_nodes, MAX_NODES, "nodes")
    check_limit(n_edges, MAX_EDGES, "edges")
