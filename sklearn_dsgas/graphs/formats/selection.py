"""The one rule for which attributes are read, whatever the format."""

import warnings
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sklearn_dsgas.graphs.cells import Cells, to_columns, to_weights
from sklearn_dsgas.graphs.columns import Columns, Role
from sklearn_dsgas.graphs.errors import Locator, located
from sklearn_dsgas.graphs.packed import Origin
from sklearn_dsgas.graphs.text import NUMBER, WHOLE, is_missing

Names = str | Sequence[str] | None

FEATURES = ("feature", "features", "feat")
SHARED_ATTRIBUTES = {**dict.fromkeys(FEATURES, Role.USUAL), "label": Role.LABEL}
NODE_ATTRIBUTES = {"x": Role.USUAL, **SHARED_ATTRIBUTES}
EDGE_ATTRIBUTES = {"edge_attr": Role.USUAL, **SHARED_ATTRIBUTES}
WEIGHTS = ("weight", "edge_weight")


class Source(NamedTuple):
    """What a reader found on all nodes, or on all edges.

    Attributes
    ----------
    n_rows : int
    names : collection
        The attributes that are there.
    get : callable
        Takes a name, and returns that attribute's `Cells`.
    locator : callable
        Names the place of a row in an error.
    categorical : collection
        The attributes that the format itself marks as categories.
    roles : mapping of str to Role
        The format's own conventions, beyond the shared ones.
    """

    n_rows: int
    names: Collection[Hashable]
    get: Callable[[str], Cells]
    locator: Locator
    categorical: Collection[Hashable] = ()
    roles: Mapping[str, Role] = {}


class Selected(NamedTuple):
    """The last three positional arguments of `pack`, and its `origin`."""

    weights: np.ndarray | None
    node_columns: Columns
    edge_columns: Columns
    origin: Origin


@dataclass(frozen=True)
class Selection:
    """The attributes that a user asked for; None and ``"auto"`` take the conventional ones."""

    nodes: Names = None
    edges: Names = None
    weight: str | None = "auto"
    categorical: Names = None
    nodes_are_samples: bool = field(default=False, kw_only=True)

    def read(self, on_nodes: Source, on_edges: Source, advice: str) -> Selected:
        """Read the chosen attributes, and list the others in a warning that ends in `advice`."""
        node_roles = {**NODE_ATTRIBUTES, **on_nodes.roles}
        if self.nodes_are_samples:
            del node_roles["label"]
        if self.nodes is None and _has_positions(on_nodes):
            node_roles["x"] = Role.SPARE
        nodes = self._roles(self.nodes, node_roles, on_nodes)
        edges = self._roles(self.edges, {**EDGE_ATTRIBUTES, **on_edges.roles}, on_edges)
        if on_edges.n_rows and (lost := set(listed(self.categorical)) - {*nodes, *edges}):
            raise ValueError(f"categorical names {sorted(lost)}, but no such attribute is read.")
        weight = self.weight
        if weight == "auto":
            weight = next((w for w in WEIGHTS if w in on_edges.names and w not in edges), None)

        used = {name for name, role in nodes.items() if role is not Role.SPARE}
        waived = WEIGHTS if self.weight is None else [weight]
        unused = {
            "node": set(on_nodes.names) - used if self.nodes is None else (),
            "edge": set(on_edges.names) - {*edges, *waived} if self.edges is None else (),
        }
        if parts := [f"{kind} attributes {sorted(n, key=str)}" for kind, n in unused.items() if n]:
            warnings.warn(f"Not using the {' and the '.join(parts)}. {advice}", stacklevel=4)
        with located(on_edges.locator):
            weights = (
                to_weights(on_edges.get(weight), weight) if weight and on_edges.n_rows else None
            )
        unread = [("node", str(name)) for name in on_nodes.names if name not in nodes]
        unread += [("edge", str(name)) for name in on_edges.names if name not in (*edges, weight)]
        origin = Origin(frozenset(unread), weight, declined=self.weight is None)
        return Selected(weights, self._read(on_nodes, nodes), self._read(on_edges, edges), origin)

    def _roles(self, names: Names, usual: Mapping[str, Role], source: Source) -> dict[str, Role]:
        if names is not None:
            return dict.fromkeys(listed(names), Role.NAMED)
        roles = {name: role for name, role in usual.items() if name in source.names}
        return roles | {n: Role.NAMED for n in listed(self.categorical) if n in source.names}

    def _read(self, source: Source, roles: Mapping[str, Role]) -> Columns:
        parts, categorical = [], {*listed(self.categorical), *source.categorical}
        with located(source.locator):
            for name, role in roles.items() if source.n_rows else ():
                parts.append(to_columns(source.get(name), str(name), role, name in categorical))
                if role.is_certain:
                    parts[-1].check_complete()
        return Columns.join(parts, source.n_rows)


def naming_advice(function: str) -> str:
    """Return how to name attributes in a call of `function`."""
    call = f"{function}(..., node_attributes=[...], edge_attributes=[...])"
    return f"Name those to use, or none, with {call}."


def listed(names: Names) -> list[str]:
    """Return none, one or several names as a list."""
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def _has_positions(nodes: Source) -> bool:
    """Tell whether ``x`` and ``y`` are coordinates, as drawings and maps store them."""
    if "x" not in nodes.names or "y" not in nodes.names:
        return False
    x = next((cell for cell in nodes.get("x") if not is_missing(cell)), None)
    return np.ndim(x) == 0 and any(map(_is_float, nodes.get("y")))  # type: ignore[arg-type]


def _is_float(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(NUMBER.fullmatch(cell.strip())) and not WHOLE.fullmatch(cell.strip())
    return isinstance(cell, float | np.floating) and not np.isnan(cell)
