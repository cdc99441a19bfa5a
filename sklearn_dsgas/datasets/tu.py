"""The text format of the TU graph collections (Morris et al. 2020)."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sklearn_dsgas.datasets.bunch import labelled
from sklearn_dsgas.graphs import Columns, Graphs, check_limit, offsets, pack
from sklearn_dsgas.graphs.errors import MAX_ARCHIVE_BYTES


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
        and ``target_names`` the file's value for each class; both are None where the
        collection has no classes.
    """
    with _open(Path(path)) as files:
        indicator = files.table("graph_indicator", np.int64, width=1)[:, 0]
        ids, graph, n_nodes = np.unique(indicator, return_inverse=True, return_counts=True)
        if not len(ids) or ids[0] != 1 or ids[-1] != len(ids):
            missing = np.setdiff1d(np.arange(1, len(ids) + 2), ids)[0]
            raise files.error("graph_indicator", f"gives graph {missing} no nodes")
        edges = files.table("A", np.int64, width=2).T - 1
        _check_edges(files, edges, graph)
        with_labels = node_labels and files.has("node_labels")
        on_nodes = files.columns("node", len(graph), with_labels, node_attributes)
        on_edges = files.columns("edge", edges.shape[1], edge_labels, edge_attributes)
        classes = None
        if files.has("graph_labels"):
            classes = files.table("graph_labels", np.int64, width=1, rows=len(ids))[:, 0]

    node_order = np.argsort(graph, kind="stable")
    edge_order = np.argsort(graph[edges[0]], kind="stable")
    local = np.argsort(node_order) - offsets(n_nodes)[graph]
    packed = pack(
        n_nodes,
        np.bincount(graph[edges[0]], minlength=len(ids)),
        local[edges[:, edge_order]],
        node_columns=on_nodes.take(node_order),
        edge_columns=on_edges.take(edge_order),
    )
    return labelled(Graphs(packed), classes, return_X_y)


class _Files:
    """The files of one collection, by the last part of their names."""

    def __init__(self, source: Path, paths: list[Any]) -> None:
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

    def table(
        self, part: str, dtype: type, width: int | None = None, rows: int | None = None
    ) -> np.ndarray:
        if not self.has(part):
            raise self.error(part, "is missing")
        try:
            text = self.paths[f"{self.prefix}{part}.txt"].read_text(encoding="utf-8-sig")
            lines = filter(str.strip, io.StringIO(text))
            table: np.ndarray = np.empty((0, width or 1), dtype)
            if text.strip():
                table = np.loadtxt(lines, dtype, comments=None, delimiter=",", ndmin=2)
        except (ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise self.error(part, f"can't be read: {str(error).rstrip('.')}") from error
        if width not in (None, table.shape[1]):
            raise self.error(part, f"has {table.shape[1]} columns; expected {width}")
        if rows not in (None, len(table)):
            raise self.error(part, f"has {len(table)} rows, but the other files imply {rows}")
        return table

    def columns(self, kind: str, rows: int, labels: bool, attributes: bool) -> Columns:
        wanted = {"labels": (labels, np.int64), "attributes": (attributes, np.float64)}
        parts = {
            name: Columns.from_array(self.table(f"{kind}_{name}", dtype, rows=rows))
            for name, (use, dtype) in wanted.items()
            if use
        }
        return Columns.from_named(parts, rows, keep_names=False)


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
    def refuse(bad: Any, cause: str) -> None:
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
