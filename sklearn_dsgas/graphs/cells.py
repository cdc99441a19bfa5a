"""From the values of one attribute, in any container, to `Columns`."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from numbers import Real

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.columns import Attribute, Columns, Found, Role
from sklearn_dsgas.graphs.errors import MAX_COLUMNS, RowError, check_limit
from sklearn_dsgas.graphs.matrices import compact
from sklearn_dsgas.graphs.text import is_missing, parse_numbers, spell_numbers

type Cells = Sequence[object] | np.ndarray | sparse.sparray
"""A number, a text or a vector for each node or edge; None where it has none."""

_LARGEST_EXACT = 2**53
_NO_VALUES = (dict, date, timedelta, np.datetime64, np.timedelta64, sparse.sparray, sparse.spmatrix)


def to_columns(
    cells: Cells, name: str = "x", role: Role = Role.USUAL, categorical: bool = False
) -> Columns:
    """Read one attribute, and record which type it came in.

    Parameters
    ----------
    cells : list, ndarray or sparse matrix of length n_rows
    name : str, default="x"
    role : Role, default=Role.USUAL
    categorical : bool, default=False
        Whether the user says that the values are categories, whatever they look like.

    Returns
    -------
    Columns
    """
    array = _as_array(cells, name) if isinstance(cells, Sequence | np.ndarray) else cells
    matrix = array.reshape(array.shape[0], int(np.prod(array.shape[1:])))
    return _from_matrix(matrix, name, role, categorical)


def to_weights(cells: Cells, name: str) -> np.ndarray:
    """Read one finite number for each edge, of shape (n_edges,); it may be spelt as text."""
    columns = to_columns(cells, name)
    if columns.width != 1:
        cause = f"has {columns.width} numbers in {name!r}"
        raise RowError(0, cause, "A weight is one number; pass these as an edge attribute.")
    weights, levels = columns.column(0), columns.attributes[0].levels
    if levels is not None:
        weights = np.append(parse_numbers(levels), np.nan)[
            np.nan_to_num(weights, nan=-1).astype(int)
        ]
    if not (finite := np.isfinite(weights)).all():
        row = int(finite.argmin())
        value = float(weights[row]) if levels is None else columns.texts(0)[row]
        raise RowError(row, f"has {name}={value!r}", "A weight must be a finite number.")
    return weights.astype(np.float64, copy=False)


def _from_matrix(
    matrix: "np.ndarray | sparse.sparray", name: str, role: Role, categorical: bool
) -> Columns:
    kind, width = matrix.dtype.kind, matrix.shape[1]
    check_limit(width, MAX_COLUMNS, "attribute columns")
    if kind not in "biufUSOT":
        raise TypeError(f"Attribute {name!r} must hold real numbers or text, got {matrix.dtype}.")
    floats = np.result_type(matrix.dtype, np.float32) if kind in "biuf" else None
    if not isinstance(matrix, np.ndarray):
        values = compact(sparse.csr_array(matrix, dtype=floats))
        return Columns(values, (Attribute(name, width, Found.NUMBERS, role),))
    # As floats, two large integer codes would become one.
    exact = (
        kind not in "iu"
        or max(-int(matrix.min(initial=0)), matrix.max(initial=0)) <= _LARGEST_EXACT
    )
    if floats is not None and exact and not categorical:
        found = Found.INTEGERS if kind in "iu" else Found.NUMBERS
        values = compact(matrix.astype(floats, copy=False))
        return Columns(values, (Attribute(name, width, found, role),))
    levels, codes = _code_text(
        (matrix if floats is None else spell_numbers(matrix)).ravel().tolist()
    )
    found = Found.CATEGORIES if categorical else Found.TEXT
    return Columns(codes.reshape(matrix.shape), (Attribute(name, width, found, role, levels),))


def _as_array(cells: Sequence[object] | np.ndarray, name: str) -> np.ndarray:
    """Return an array of numbers where the cells hold nothing else, and otherwise of objects."""
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        return cells
    if isinstance(cells, np.ndarray) and cells.ndim > 1:
        return _as_array(cells.ravel(), name).reshape(cells.shape)
    values = cells.tolist() if isinstance(cells, np.ndarray) else cells
    kinds = set(map(type, values))
    if all(
        issubclass(kind, Real | np.bool_) and kind not in (Fraction, np.timedelta64)
        for kind in kinds
    ):
        return np.array(values)
    if odd := {kind for kind in kinds if issubclass(kind, _NO_VALUES)}:
        row = next(i for i, value in enumerate(values) if type(value) in odd)
        cause = f"has a {type(values[row]).__name__} in attribute {name!r}"
        raise RowError(row, cause, "Convert it to a number, a text or a list of those.")
    if any(map(_is_vector, kinds)):
        return _stack_vectors(values, name)
    if not any(issubclass(kind, str) for kind in kinds):
        known = [np.nan if is_missing(value) else value for value in values]
        if all(isinstance(value, Real | Decimal | np.bool_) for value in known):
            return np.array(known, float)
    return np.fromiter(values, object, len(values))


def _is_vector(kind: type) -> bool:
    return issubclass(kind, list | tuple) or (
        hasattr(kind, "__array__") and not issubclass(kind, np.generic)
    )


def _stack_vectors(values: Sequence[object], name: str) -> np.ndarray:
    try:
        array = np.array(values)
    except ValueError:
        shapes = [np.asarray(value, object).shape for value in values]
        usual = next(filter(None, shapes))
        row = next((i for i, shape in enumerate(shapes) if shape != usual), 0)
        if is_missing(values[row]):
            raise RowError(row, f"has no attribute {name!r}") from None
        raise RowError(
            row, f"has attribute {name!r} of shape {shapes[row]}, not {usual},"
        ) from None
    return _as_array(array, name) if array.ndim > 1 else array


def _code_text(values: list[object]) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct texts, and each value's position among them or else NaN."""
    # Python strings, because one long text would widen every entry of a numpy string array.
    texts = values
    if set(map(type, values)) != {str}:
        texts = [None if is_missing(value) else _spelt(value) for value in values]
    levels = sorted(map(str, set(texts) - {None}))
    position: dict[object, float] = {
        None: np.nan,
        **dict(zip(levels, range(len(levels)), strict=True)),
    }
    return np.array(levels, object), np.fromiter(
        map(position.__getitem__, texts), float, len(texts)
    )


def _spelt(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)
