"""Whether an attribute called ``label`` is a feature. Files also keep names and classes there."""

import numpy as np

from sklearn_dsgas.graphs.columns import Columns, Found, Role
from sklearn_dsgas.graphs.matrices import hash_rows
from sklearn_dsgas.graphs.packed import Kind, Packed
from sklearn_dsgas.graphs.text import parse_numbers

NAME_SHARE = 0.9
"""Labels are names if this share of them is distinct in each graph; real names repeat at times."""
MIXED_SHARE = 0.05
"""A label is the graph's class even if this share of the graphs has a stray second one."""
LEAST_NAMES = 5
"""Fewer labels than this are often all distinct by chance."""


def usable_columns(
    graphs: Packed, kind: Kind, nodes_are_samples: bool = False
) -> tuple[Columns, dict[str, str]]:
    """Return the attributes that a fit may use, and why each label among the rest is left out."""
    columns, reasons = graphs.columns(kind), {}
    for attribute in (a for a in columns.attributes if a.role is Role.LABEL):
        if nodes_are_samples and kind == "node":
            reasons[attribute.name] = "is likely the nodes' class"
        elif reason := _doubt(graphs, columns.only([attribute.name]), kind):
            reasons[attribute.name] = reason
    kept = (a.name for a in columns.attributes if a.role not in (Role.SPARE, Role.CHEMISTRY))
    return columns.only(name for name in kept if name not in reasons), reasons


def _doubt(graphs: Packed, label: Columns, kind: Kind) -> str | None:
    owner = np.arange(len(graphs)).repeat(graphs.n_nodes if kind == "node" else graphs.n_edges)
    known = ~np.isnan(label.column(0))
    if label.attributes[0].levels is not None:
        known &= label.texts(0) != ""
    owner, code = owner[known], np.unique(hash_rows(label.values[known]), return_inverse=True)[1]
    n_graphs, n_distinct = len(np.unique(owner)), len(np.unique(owner << 32 | code))
    if n_distinct <= n_graphs * (1 + MIXED_SHARE):
        return f"is the same on all {kind}s of a graph, so it may be the graph's class"

    n_labels = len(code)
    if kind == "edge":  # The two directions of an edge share its name.
        low, high = np.sort(graphs.global_edges()[:, known], axis=0)
        n_labels = max(len(np.unique(low << 32 | high)), n_distinct)
    if n_distinct < NAME_SHARE * n_labels or label.width > 1:
        return None
    repeats_ids = kind == "node" and label.texts(0)[known].tolist() == [
        *map(str, graphs.ids()[known])
    ]
    never_recurs = code.max() + 1 >= max(NAME_SHARE * n_labels, 2 * LEAST_NAMES)
    many = n_labels >= LEAST_NAMES * n_graphs or never_recurs
    return "holds names" if repeats_ids or (many and not _is_measured(label)) else None


def _is_measured(label: Columns) -> bool:
    """Tell whether a label holds fractions, which are all distinct without being names."""
    found, levels = label.attributes[0].found, label.attributes[0].levels
    numbers = label.column(0) if levels is None else parse_numbers(levels)
    return found is not Found.CATEGORIES and bool((numbers % 1 > 0).mean() > 0.5)
