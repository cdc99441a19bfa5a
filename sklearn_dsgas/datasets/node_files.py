"""The file formats of the public node classification graphs."""

import collections
import pickle
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs import Matrix, Nodes

PLANETOID_PARTS = ("allx", "ally", "tx", "ty", "y", "graph", "test.index")


class LabelledGraph(NamedTuple):
    """A graph as its files give it; `edges` has shape (2, n_edges)."""

    edges: np.ndarray
    features: Matrix
    classes: np.ndarray
    splits: list[tuple[np.ndarray, ...]]

    def nodes(self) -> Nodes:
        """Return the nodes, undirected and without self-loops as in published results."""
        edges, n = self.edges[:, self.edges[0] != self.edges[1]], len(self.classes)
        adjacency = sparse.csr_array((np.ones(edges.shape[1], bool), tuple(edges)), (n, n))
        return Nodes(adjacency + adjacency.T, self.features)


def read_npz(path: Path) -> LabelledGraph:
    """Read a graph of Shchur et al. (2018) or of Platonov et al. (2023)."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            if "edges" in arrays:
                masks = (arrays[f"{part}_masks"] for part in ("train", "val", "test"))
                splits = [tuple(map(np.flatnonzero, split)) for split in zip(*masks, strict=True)]
                features, classes = arrays["node_features"], arrays["node_labels"]
                return LabelledGraph(arrays["edges"].T, features, classes, splits)
            adjacency, features = (
                sparse.csr_array(
                    tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr")),
                    tuple(arrays[f"{name}_shape"]),
                )
                for name in ("adj", "attr")
            )
            return LabelledGraph(np.array(adjacency.nonzero()), features, arrays["labels"], [])
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or does not hold a graph.") from error


def read_planetoid(paths: dict[str, Path]) -> LabelledGraph:
    """Read a graph of Yang et al. (2016) from the files of its `PLANETOID_PARTS`."""
    parts = {name: read_part(path) for name, path in paths.items()}
    neighbours, test, n_known = parts["graph"], parts["test.index"], len(parts["ally"])
    rows = np.r_[:n_known, test]
    # Some of CiteSeer's nodes are in no file; they get no features and the first class.
    place = sparse.csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))))
    features = place @ sparse.vstack([parts["allx"], parts["tx"]])
    classes = (place @ np.vstack([parts["ally"], parts["ty"]])).argmax(1)
    edges = np.array([(i, j) for i, row in neighbours.items() for j in row]).T
    n_train = len(parts["y"])
    split = np.arange(n_train), np.arange(n_train, n_train + 500), np.sort(test)
    return LabelledGraph(edges, features, classes, [split])


def read_part(path: Path) -> Any:
    """Read one Planetoid file."""
    try:
        if path.suffix == ".index":
            return np.loadtxt(path, np.int64)
        with path.open("rb") as file:
            return _ArrayUnpickler(file, encoding="latin1").load()
    except (ValueError, EOFError, pickle.UnpicklingError) as error:
        raise ValueError(f"{path} can't be read: {error}.") from error


class _ArrayUnpickler(pickle.Unpickler):
    """The files are pickles from the network, so only the classes that they need may load."""

    def find_class(self, module: str, name: str) -> object:
        allowed = {
            "ndarray": np.ndarray,
            "dtype": np.dtype,
            "_reconstruct": np.empty(0).__reduce__()[0],
            "csr_matrix": sparse.csr_matrix,
            "defaultdict": collections.defaultdict,
            "list": list,
        }
        if name not in allowed:
            raise pickle.UnpicklingError(f"it holds a {module}.{name}")
        return allowed[name]
