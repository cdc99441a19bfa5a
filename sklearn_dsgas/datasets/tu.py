"""The text format of the TU graph collections (Morris et al. 2020)."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.resources.abc import Traversable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sklearn_dsgas.datasets.bunch import labelled
from sklearn_dsgas.graphs import Columns, Graphs, check_limit, pack, to_columns
from sklearn_dsgas.graphs.errors import MAX_ARCHIVE_BYTES, RowError, located
from sklearn_dsgas.graphs.packing import group_by_graph

_LEAST_LOST_GRAPHS = 10
"""So many graphs without edges at the end, and few before, show that the file was cut."""


def read_tu(
    path: str | PathLike[str],
    *,
    node_labels: bool = True,
    node_attributes: bool = False,
    edge_labels: bool = False,
    edge_attributes: bool = False,
    return_X_y: bool = False,
) -> Any:
    """Read a collection of graphs in the TU format.

    Parameters
    ----------
    path : path-like
        A zip file or a folder with ``NAME_A.txt``, ``NAME_graph_indicator.txt`` and the
        optional files, at any depth. Nothing is written.
    node_labels : bool, default=True
        Use the nodes' categories, if the collection has them.
    node_attributes, edge_labels, edge_attributes : bool, default=False
        Use the nodes' continuous attributes, the edges' categories and the edges'
        continuous attributes. The collection must have those that you ask for.
    return_X_y : bool, default=False
        Return ``(data, target)`` in place of a Bunch.

    Returns
    -------
    Bunch
        ``data`` is a `Graphs`. ``target`` holds classes as 0..C-1, of shape (n_graphs,),
        and ``target_names`` the file's value for each class. ``graph_attributes`` holds the
        regression targets, of shape (n_graphs,) or (n_graphs, n_targets); where there are no
        classes, they are the ``target``. Each is None where the collection lacks it.
    """
    with _open(Path(path)) as files:
        indicator = files.table("graph_indicator", np.int64, width=1)[:, 0]
        ids, graph = np.unique(indicator, return_inverse=True)
        if not len(ids) or ids[0] != 1 or ids[-1] != len(ids):
            missing = np.setdiff1d(np.arange(1, len(ids) + 2), ids)[0]
            raise files.error("graph_indicator", f"gives graph {missing} no nodes")
        edges = files.table("A", np.int64, width=2).T - 1
        _check_edges(files, edges, graph)
        _check_whole(files, edges, graph)
        with_labels = node_labels and files.has("node_labels")
        on_nodes = files.columns("node", len(graph), with_labels, node_attributes)
        on_edges = files.columns("edge", edges.shape[1], edge_labels, edge_attributes)
        classes = numbers = None
        if files.has("graph_labels"):
            classes = files.table("graph_labels", np.int64, width=1, rows=len(ids))[:, 0]
        if files.has("graph_attributes"):
            numbers = files.table("graph_attributes", np.float64, rows=len(ids))
            numbers = numbers[:, 0] if numbers.shape[1] == 1 else numbers

    node_order, edge_order, structure = group_by_graph(graph, edges, len(ids))
    packed = pack(*structure, None, on_nodes.take(node_order), on_edges.take(edge_order))
    # The file lists a matrix's entries, and some collections list each twice.
    graphs = Graphs(replace(packed, weights=None))
    bunch = labelled(graphs, classes, False, graph_attributes=numbers)
    bunch.target = numbers if classes is None else bunch.target
    return (bunch.data, bunch.target) if return_X_y else bunch


class _Files:
    """The files of one collection, by the last part of their names."""

    def __init__(self, source: Path, paths: list[Traversable]) -> None:
        paths = [path for path in paths if not path.name.startswith("._")]  # macOS metadata
        found = [path for path in paths if path.name.endswith("_A.txt")]
        if len(found) != 1:
            names = [path.name for path in found]
            raise ValueError(f"Expected one file named *_A.txt in {source}, found {names}.")
        self.source, self.prefix = source, found[0].name.removesuffix("A.txt")
        self.paths = {path.name: path for path in paths}

    def has(self, part: str) -> bool:
        return f"{self.prefix}{part}.txt" in self.paths

    def error(self, part: str, cause: str) -> ValueError:
        return ValueError(f"{self.prefix}{part}.txt in {self.source} {cause}.")

    def lines(self, part: str) -> list[str]:
        if not self.has(part):
            raise self.error(part, "is missing")
        try:
            text = self.paths[f"{self.prefix}{part}.txt"].read_text(encoding="utf-8-sig")
        except (ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise self.error(part, f"can't be read: {str(error).rstrip('.')}") from error
        return list(filter(str.strip, text.splitlines()))

    def table(
        self, part: str, dtype: type, width: int | None = None, rows: int | None = None
    ) -> np.ndarray:
        lines = self.lines(part)
        table: np.ndarray = np.empty((0, width or 1), dtype)
        try:
            if lines:
                table = np.loadtxt(lines, dtype, comments=None, delimiter=",", ndmin=2)
        except ValueError as error:
            raise self.error(part, f"can't be read: {str(error).rstrip('.')}") from error
        if width not in (None, table.shape[1]):
            raise self.error(part, f"has {table.shape[1]} columns; expected {width}")
        if rows not in (None, len(table)):
            raise self.error(part, f"has {len(table)} rows, but the other files imply {rows}")
        return table

    def columns(self, kind: str, rows: int, labels: bool, attributes: bool) -> Columns:
        wanted = {
            f"{kind}_labels": (labels, np.int64),
            f"{kind}_attributes": (attributes, np.float64),
        }
        parts = []
        for part, dtype in ((part, dtype) for part, (use, dtype) in wanted.items() if use):
            parts.append(to_columns(self.table(part, dtype, rows=rows), part))
            with located(partial(self._at_row, part)):
                parts[-1].check_complete()
        return Columns.join(parts, rows)

    def _at_row(self, part: str, error: RowError) -> ValueError:
        return self.error(part, f"has NaN or infinity in row {error.row + 1}")


@contextmanager
def _open(path: Path) -> Iterator[_Files]:
    if path.is_dir():
        yield _Files(path, list(path.rglob("*.txt")))
        return
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise ValueError(f"{path} is not a zip file, or is cut short.") from error
    with archive:
        size = sum(member.file_size for member in archive.infolist())
        check_limit(size, MAX_ARCHIVE_BYTES, "bytes when unpacked")
        yield _Files(path, [zipfile.Path(archive, name) for name in archive.namelist()])


def _check_edges(files: _Files, edges: np.ndarray, graph: np.ndarray) -> None:
    def refuse(bad: np.ndarray, cause: str) -> None:
        if bad.any():
            row = int(bad.argmax())
            source, target = edges[:, row] + 1
            raise files.error("A", f"has the edge {source}, {target} in row {row + 1}, {cause}")

    refuse(((edges < 0) | (edges >= len(graph))).any(0), f"but the nodes are 1 to {len(graph)}")
    refuse(graph[edges[0]] != graph[edges[1]], "which joins two graphs")

    # The format has no edge count, but a cut leaves the last nodes of an undirected
    # collection with edges that come in and none that go out.
    forward, backward = edges[0] << 32 | edges[1], edges[1] << 32 | edges[0]
    if len(forward):
        last = graph[edges[0]] == graph[edges[0, -1]]
        ordered = np.sort(forward)
        one_way = ordered[np.searchsorted(ordered, backward) % len(ordered)] != backward
        if not last.all() and not one_way[~last].any():
            refuse(one_way, "but not its reverse as all earlier edges do; is the file cut short?")


def _check_whole(files: _Files, edges: np.ndarray, graph: np.ndarray) -> None:
    """Refuse a list of edges that the other files show to have been cut between two graphs."""
    sizes = np.bincount(graph)
    bare = np.flatnonzero((np.bincount(graph[edges[0]], minlength=len(sizes)) == 0) & (sizes > 1))
    for part in filter(files.has, ("edge_labels", "edge_attributes")):
        if (rows := len(files.lines(part))) > edges.shape[1]:
            cause = f"has {edges.shape[1]} rows, but {files.prefix}{part}.txt has {rows}"
            raise files.error("A", f"{cause}; it is cut short")
    lost = np.count_nonzero(bare > graph[edges[0]].max(initial=-1))
    if lost >= _LEAST_LOST_GRAPHS and len(bare) - lost <= 0.2 * (len(sizes) - lost):
        raise files.error("A", f"has no edges for the last {lost} graphs; it is cut short")
