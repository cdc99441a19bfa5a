"""pandas objects that stand for a matrix: features, an adjacency or labels, with ids."""

import numpy as np
import pandas as pd

from sklearn_dsgas.graphs.cells import to_columns
from sklearn_dsgas.graphs.columns import Attribute, Columns, Found, Role
from sklearn_dsgas.graphs.errors import GraphError
from sklearn_dsgas.graphs.formats.ids import find_ids, is_default


def features_of(frame: pd.DataFrame | pd.Series, ids: np.ndarray, has_names: bool) -> Columns:
    """Read a frame of features, with a row for each of `ids`. Integers are numbers here.

    `has_names` says whether the graph's format names its nodes; otherwise `ids` are positions.
    """
    frame = pd.DataFrame(frame).iloc[_rows_by_id(frame.index, ids, has_names)].infer_objects()
    names = [*map(str, frame.columns)]
    if (repeated := pd.Index(names).duplicated()).any():
        raise ValueError(f"features has several columns called {names[repeated.argmax()]!r}.")
    role = Role.USUAL if is_default(frame.columns) else Role.NAMED
    is_numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool)
    numeric = frame.loc[:, is_numeric]
    if numeric.size and all(
        isinstance(d, pd.SparseDtype) and d.fill_value == 0 for d in numeric.dtypes
    ):
        matrix = numeric.sparse.to_coo()
    else:
        matrix = numeric.to_numpy(float, na_value=np.nan)
    attributes = (Attribute(names[j], 1, Found.NUMBERS, role) for j in np.flatnonzero(is_numeric))
    parts = [Columns(to_columns(matrix).values, tuple(attributes))]
    for j in np.flatnonzero(~is_numeric):
        column = frame.iloc[:, j]
        parts.append(to_columns(column.to_numpy(), names[j], role, column.dtype == "category"))
    return Columns.join(parts, len(frame)).only(names)


def adjacency_of(graph: int, frame: pd.DataFrame) -> np.ndarray:
    """Return a frame's matrix, with its columns in the order of its rows."""
    if not all(dtype.kind in "biuf" for dtype in frame.dtypes):
        raise GraphError(graph, "is a table, not a matrix of numbers. Use from_tables.")
    matrix = frame.to_numpy(float, na_value=np.nan)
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


def in_order_of(y: pd.Series | pd.DataFrame, ids: np.ndarray) -> pd.Series | pd.DataFrame:
    """Reorder labels whose index holds exactly the samples' ids.

    Ids 0 to n - 1 don't count: any shuffled frame has such an index, whatever its rows are.
    """
    if (
        len(y) != len(ids)
        or not y.index.is_unique
        or (y.index.dtype.kind in "iu" and is_default(y.index.sort_values()))
    ):
        return y
    rows = find_ids(ids, y.index, "The index of y")
    if np.array_equal(np.sort(rows), np.arange(len(y))):
        return y.iloc[rows]
    if y.index.dtype.kind == "O" and (moved := (rows >= 0) & (rows != np.arange(len(y)))).any():
        raise ValueError(
            f"y is indexed by ids, but has {ids.item(moved.argmax())!r} in another row than X, and "
            "lacks others. Pass y.loc[X.ids], before any split."
        )
    return y


def _rows_by_id(index: pd.Index, ids: np.ndarray, has_names: bool) -> np.ndarray | slice:
    rows = find_ids(ids, index, "The index of features") if has_names or index.is_unique else None
    if rows is not None and (rows >= 0).all() and (len(index) == len(ids) or not is_default(index)):
        return rows
    if rows is None or is_default(index) or not has_names:
        return slice(None)
    raise ValueError(
        f"The index of features lacks the node {ids.item(rows.argmin())!r}. Index it by the nodes' "
        "ids; or, if its rows are in the nodes' order, pass features.reset_index(drop=True)."
    )
