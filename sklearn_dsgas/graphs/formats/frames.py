"""pandas objects that stand for a matrix: features, an adjacency or labels, with ids."""

import numpy as np
import pandas as pd
from scipy import sparse

from sklearn_dsgas.graphs.cells import to_columns
from sklearn_dsgas.graphs.columns import Attribute, Columns, Found, Role
from sklearn_dsgas.graphs.errors import GraphError
from sklearn_dsgas.graphs.formats.ids import find_ids, is_default
from sklearn_dsgas.graphs.matrices import Matrix


def features_of(frame: pd.DataFrame | pd.Series, ids: np.ndarray, has_names: bool) -> Columns:
    """Read a frame of features, with a row for each of `ids`. Integers are numbers here.

    `has_names` says whether the graph's format names its nodes; otherwise `ids` are positions.
    """
    frame = pd.DataFrame(frame).iloc[_rows_by_id(frame.index, ids, has_names)].infer_objects()
    names = [*map(str, frame.columns)]
    copies = pd.Series(names).groupby(names).cumcount()
    names = [f"{name}.{i}" if i else name for name, i in zip(names, copies, strict=True)]
    role = Role.USUAL if is_default(frame.columns) else Role.NAMED
    is_numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool)
    attributes = (Attribute(names[j], 1, Found.NUMBERS, role) for j in np.flatnonzero(is_numeric))
    parts = [Columns(to_columns(_matrix(frame.loc[:, is_numeric])).values, tuple(attributes))]
    for j in np.flatnonzero(~is_numeric):
        column = frame.iloc[:, j]
        parts.append(to_columns(column.to_numpy(), names[j], role, column.dtype == "category"))
    return Columns.join(parts, len(frame)).only(names)


def adjacency_of(graph: int, frame: pd.DataFrame) -> Matrix:
    """Return a frame's matrix, with its columns in the order of its rows."""
    if not all(dtype.kind in "biuf" for dtype in frame.dtypes):
        raise GraphError(graph, "is a table, not a matrix of numbers. Use from_tables.")
    matrix = _matrix(frame)
    if matrix.shape[0] != matrix.shape[1]:
        return matrix
    order = find_ids(frame.index.to_numpy(), frame.columns, f"Graph {graph}")
    if len(np.unique(order[order >= 0])) == len(order):
        return matrix[:, order]
    if is_default(frame.index) or is_default(frame.columns):
        return matrix
    raise GraphError(graph, "is a matrix whose rows and columns don't have the same ids.")


def node_ids_of(adjacency: pd.DataFrame) -> np.ndarray:
    """Return the ids of the rows of `adjacency_of`."""
    named = find_ids(adjacency.index.to_numpy(), adjacency.columns, "The matrix").min() >= 0
    by_rows = named or not is_default(adjacency.index)
    return np.asarray(adjacency.index if by_rows else adjacency.columns)


def label_order(index: pd.Index, ids: np.ndarray, by_id: bool = False) -> np.ndarray | slice:
    """Return the row of `y` for each sample, where its index holds exactly their ids.

    Any frame has the index 0 to n - 1, shuffled or not, whatever its rows are. So that counts as
    ids only with `by_id`, which says that the features were joined in this way.
    """
    numbered = index.dtype.kind in "iu" and is_default(index.sort_values())
    if len(index) != len(ids) or not index.is_unique or (numbered and not by_id):
        return slice(None)
    rows = find_ids(ids, index, "The index of y")
    if not (moved := (rows >= 0) & (rows != np.arange(len(rows)))).any():
        return slice(None)
    if len(np.unique(rows[rows >= 0])) == len(rows):
        return rows
    if by_id or index.dtype.kind == "O":
        raise misaligned(ids.item(moved.argmax()))
    return slice(None)


def misaligned(sample: object) -> ValueError:
    """Return the error for labels that are indexed by id, where they are taken by position."""
    return ValueError(
        f"y is indexed by ids, but has {sample!r} in another row than X, and a split goes by "
        "position. Pass y.loc[X.ids], before any split."
    )


def _matrix(frame: pd.DataFrame) -> Matrix:
    if frame.size and all(
        isinstance(d, pd.SparseDtype) and d.fill_value == 0 for d in frame.dtypes
    ):
        return sparse.csr_array(frame.sparse.to_coo())
    return frame.to_numpy(float, na_value=np.nan)


def _rows_by_id(index: pd.Index, ids: np.ndarray, has_names: bool) -> np.ndarray | slice:
    positional = "if its rows are in the nodes' order, pass features.reset_index(drop=True)."
    if not has_names:
        if index.dtype.kind in "iu" and is_default(index.sort_values()) and not is_default(index):
            raise ValueError(
                "features has a shuffled index, and the graph's nodes have no ids. If the index "
                f"numbers the nodes, pass features.sort_index(); {positional}"
            )
        return slice(None)
    rows = find_ids(ids, index, "The index of features")
    if (rows >= 0).all() and (len(index) == len(ids) or not is_default(index)):
        return rows
    if is_default(index):
        return slice(None)
    raise ValueError(
        f"The index of features lacks the node {ids.item(rows.argmin())!r}. Index it by the nodes' "
        f"ids; or, {positional}"
    )
