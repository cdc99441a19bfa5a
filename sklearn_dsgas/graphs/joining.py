"""Join the attributes of collections that were read apart, perhaps from different formats."""

from collections.abc import Sequence

import numpy as np

from sklearn_dsgas.graphs.cells import to_columns
from sklearn_dsgas.graphs.columns import Attribute, Columns, Found, Role
from sklearn_dsgas.graphs.errors import GraphError
from sklearn_dsgas.graphs.matrices import stack


def concatenate_columns(parts: Sequence[Columns], starts: np.ndarray, kind: str) -> Columns:
    """Join the rows of parts, matching attributes by name, or else columns by position.

    Parameters
    ----------
    parts : sequence of Columns
    starts : ndarray of shape (n_parts,)
        The number of each part's first graph, for error messages.
    kind : {"node", "edge"}
    """
    filled = [i for i, part in enumerate(parts) if part.n_rows] or [0]
    parts, first = [parts[i] for i in filled], parts[filled[0]]
    if all(_are_alike(part, first) for part in parts):
        return Columns(stack([part.values for part in parts], axis=0), first.attributes)

    optional = _optional(parts)
    required = [
        part.only(a.name for a in part.attributes if a.name not in optional) for part in parts
    ]
    for i, part in enumerate(required):
        if _names(part) == _names(required[0]):
            required[i] = part.only(a.name for a in required[0].attributes)
        elif part.width != required[0].width or (part.is_named and required[0].is_named):
            cause = f"has other {kind} attributes than graph {starts[filled[0]]}."
            raise GraphError(starts[filled[i]], cause)
    joined = [
        _concatenate_run(required, attribute, range(start, start + attribute.width))
        for attribute, start in zip(required[0].attributes, required[0].starts, strict=False)
    ]
    for attribute in optional.values():
        own = [_or_gaps(part, attribute) for part in parts]
        joined.append(_concatenate_run(own, attribute, range(attribute.width)))
    return Columns.join(joined, sum(part.n_rows for part in parts))


def _are_alike(part: Columns, other: Columns) -> bool:
    """Tell whether two parts are slices of one collection, or have the same numeric attributes."""
    is_numeric = all(a.levels is None for a in (*part.attributes, *other.attributes))
    return part.attributes is other.attributes or (
        is_numeric and part.attributes == other.attributes
    )


def _optional(parts: Sequence[Columns]) -> dict[str, Attribute]:
    """Return the attributes that a model may not need, and so that a part may lack."""
    widths = {sum(a.width for a in p.attributes if a.role.has_position) for p in parts}
    roles = (Role.EXTRA, Role.SPARE, Role.CHEMISTRY, *([Role.LABEL] if len(widths) > 1 else []))
    certain = {a.name for part in parts for a in part.attributes if a.role.is_certain}
    attributes = (attribute for part in parts for attribute in part.attributes)
    return {a.name: a for a in attributes if a.role in roles and a.name not in certain}


def _names(part: Columns) -> set[tuple[str, int]]:
    return {(attribute.name, attribute.width) for attribute in part.attributes}


def _or_gaps(part: Columns, attribute: Attribute) -> Columns:
    if (attribute.name, attribute.width) in _names(part):
        return part.only([attribute.name])
    return Columns(np.full((part.n_rows, attribute.width), np.nan), (attribute,))


def _concatenate_run(parts: Sequence[Columns], attribute: Attribute, run: range) -> Columns:
    """Join some columns in the widest type that a part has for them."""
    found = {
        own.found
        for part in parts
        for own, start in zip(part.attributes, part.starts, strict=False)
        if start < run.stop and start + own.width > run.start
    }
    if found & {Found.TEXT, Found.CATEGORIES}:
        texts = [np.stack([part.texts(j) for j in run], axis=1) for part in parts]
        categorical = Found.CATEGORIES in found
        return to_columns(np.concatenate(texts), attribute.name, attribute.role, categorical)
    values = stack([part.values[:, run.start : run.stop] for part in parts], axis=0)
    widest = Found.INTEGERS if found == {Found.INTEGERS} else Found.NUMBERS
    return Columns(values, (attribute._replace(found=widest),))
