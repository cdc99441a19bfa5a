"""Features for the nodes of one type in a typed graph: their own, and those along each relation."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.utils.extmath import row_norms

from sklearn_dsgas.features.averaging import product
from sklearn_dsgas.features.encoding import without_blank
from sklearn_dsgas.features.factors import Factors
from sklearn_dsgas.features.layout import Content, Encoded, Group, Layout
from sklearn_dsgas.features.node_encoding import RANK, NodeEncoder
from sklearn_dsgas.features.notes import Notes
from sklearn_dsgas.features.position import Position
from sklearn_dsgas.features.relations import Flattened, Key, find_routes
from sklearn_dsgas.graphs import Packed, offsets, pack
from sklearn_dsgas.graphs.errors import about

OTHER_RANK = 64
"""The other types' features are reduced to so many directions."""
MAX_FOLLOWED = 16
"""So many relations, the largest, are each an input. All of them count in ``far``."""


@dataclass(frozen=True, eq=False)
class TypedEncoder:
    """Gives each type's features columns of their own, and averages them along the relations.

    Attributes
    ----------
    types : tuple of str
        Those that can be reached from the samples' type, which comes first.
    relations : tuple of (str, str, str)
        The keys of the relations among them.
    followed : dict of str to int
        Under each input's name, its place in `relations`.
    encoders : dict of str to NodeEncoder
        For the types that have features.
    degree_centre : ndarray of shape (n_types, n_followed)
    position : Position or None
    factors : Factors or None
    hops : int, default=10
        The group ``far`` averages over 1 to so many steps along any relations.
    decay : float, default=0.7
        There, each step counts this much beside the one before.
    degree_weight : float, default=0.15
        As in `NodeEncoder`.
    """

    types: tuple[str, ...]
    relations: tuple[Key, ...]
    followed: dict[str, int]
    encoders: dict[str, NodeEncoder]
    degree_centre: np.ndarray
    position: Position | None = None
    factors: Factors | None = None
    hops: int = 10
    decay: float = 0.7
    degree_weight: float = 0.15

    @classmethod
    def fit(cls, graph: Packed, rng: np.random.Generator, position: bool | None = None) -> Self:
        """Learn each type's reduction. By default there is position if no type has features."""
        assert graph.surroundings
        start, _, given = graph.surroundings
        routes = find_routes(start, [relation.key for relation in given])
        if not routes:
            raise ValueError(f"No relation has nodes of the type {start!r}.")
        relations = [given[i] for i in routes]
        largest = np.argsort([-relation.matrix.nnz for relation in relations], kind="stable")
        # The names become those of torch parameters.
        followed = {
            relations[i].label.replace(".", "_"): i for i in sorted(largest[:MAX_FOLLOWED].tolist())
        }
        types = tuple(dict.fromkeys([start, *(route.end for route in routes.values())]))
        self = cls(types, tuple(r.key for r in relations), followed, {}, np.empty(0))
        flat, encoders = self._flatten(graph), {}
        # Peers show which of the samples' features are shared, and which are noise.
        linked = _with_edges(graph, flat.peers(rng))
        for name, nodes in (flat.nodes | {start: linked}).items():
            if without_blank(nodes).node_columns.width:
                with about(f"The node type {name!r}"):
                    encoders[name] = NodeEncoder.fit(
                        nodes, rng, False, RANK if name == start else OTHER_RANK
                    )
        degrees = self._degrees(flat)
        centre = np.array([degrees[rows].mean(axis=0) for rows in flat.rows.values()])
        is_placed = (not encoders if position is None else position) and flat.network.adjacency.nnz
        placed = Position.fit(flat.network, rng) if is_placed else None
        return replace(self, encoders=encoders, degree_centre=centre, position=placed)

    @property
    def starts(self) -> np.ndarray:
        """Where the columns of the degrees, of each type's features and of position start."""
        widths = [encoder.basis.shape[1] for encoder in self.encoders.values()]
        placed = self.position.coordinates.shape[1] if self.position else 0
        return offsets([len(self.followed), *widths, placed])

    @property
    def layout(self) -> Layout:
        """The groups ``own``, one for each relation that is followed, and ``far``."""
        names = {"own": Content.HOPS, **dict.fromkeys(self.followed, Content.RELATION)}
        width, names["far"] = int(self.starts[-1]), Content.HOPS
        return Layout(tuple(Group(name, width, content) for name, content in names.items()))

    def transform(self, graph: Packed) -> Encoded:
        """Return the samples with their features, and with the edges among them."""
        flat = self._flatten(graph)
        (x, notes), n = self._own(flat), graph.node_ptr[-1]
        inputs = {"own": x[:n].copy()}
        inputs |= {name: self._there_and_back(flat, x, name) for name in self.followed}
        step, inputs["far"] = self.decay * flat.step(range(len(self.relations))), 0 * x[:n]
        for _ in range(self.hops):
            inputs["far"] += (x := product(step, x))[:n]
        for name in (*self.followed, "far"):
            inputs[name] = inputs[name] / (row_norms(inputs[name])[:, None] + 1e-6)
        encoded = Encoded(graph, self.layout, inputs, graph.edge_weights(), None, notes)
        return encoded._replace(scores=self.factors.scores(encoded)) if self.factors else encoded

    def attribute_names(self, graph: Packed) -> list[str]:
        """Name the columns that the `encoders` reduce, type after type."""
        names, nodes = [], self._flatten(graph).nodes
        for name, outer in self.encoders.items():
            own = outer.encoder.column_names(outer.encoder.transform(nodes[name]))["attributes"]
            names += [f"{name} {own[j]}" for j in outer.columns]
        return names

    def chance_shares(
        self, graph: Packed, bases: Mapping[str, np.ndarray], rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """Return the share of each direction's variance along a relation that is left by chance.

        That is with the samples' features shuffled among them. `bases` holds, for some relations,
        directions of shape (width, n_directions).
        """
        flat, n, shares = self._flatten(graph), graph.node_ptr[-1], {}
        x = self._own(flat)[0]
        for name, basis in bases.items():
            real = x @ basis
            shuffled = np.r_[rng.permutation(real[:n]), 0 * real[n:]]
            chance, whole = (
                self._there_and_back(flat, own, name).var(0) for own in (shuffled, real)
            )
            shares[name] = chance / (whole + 1e-12)
        return shares

    def _there_and_back(self, flat: Flattened, x: np.ndarray, name: str) -> np.ndarray:
        """Average over the nodes that a relation reaches, and the samples that share them."""
        route = find_routes(self.types[0], self.relations)[i := self.followed[name]]
        way, last = [*map(flat.step, route.steps)], flat.step([i])
        is_loop = self.relations[i][0] == self.relations[i][2]
        h, own, end = np.zeros_like(x), flat.rows[self.types[0]], flat.rows[route.end]
        h[own] = x[own]
        for step in way if is_loop else [*way, last]:
            h = product(step, h)
        h[end] += x[end] if route.end != self.types[0] else 0
        for step in [last, *way[::-1]]:
            h = product(step, h)
        return h[own]

    def _own(self, flat: Flattened) -> tuple[np.ndarray, Notes]:
        """Return the features of the nodes of all types."""
        starts, notes = self.starts, Notes()
        x, centres = np.zeros((flat.ptr[-1], starts[-1]), np.float32), self.degree_centre
        x[:, : starts[1]] = self._degrees(flat) - centres.repeat(np.diff(flat.ptr), axis=0)
        for i, (name, encoder) in enumerate(self.encoders.items(), 1):
            with about(f"The node type {name!r}"):
                encoded = encoder.encoder.transform(flat.nodes[name])
            x[flat.rows[name], starts[i] : starts[i + 1]] = encoder.own(encoded)[:, :-1]
            notes += encoded.notes
        if self.position:
            x[:, starts[-2] :] = self.position.transform(flat.network)["position"]
        return x, notes

    def _degrees(self, flat: Flattened) -> np.ndarray:
        counts = [np.diff(flat.matrices[i].indptr) for i in self.followed.values()]
        return self.degree_weight * np.log1p(counts, dtype=np.float32).T

    def _flatten(self, graph: Packed) -> Flattened:
        """Return the model's types and relations, which the graph must have."""
        if not graph.surroundings or graph.surroundings.node_type != self.types[0]:
            raise ValueError(
                f"The model is for a typed graph. Pass Nodes with node_type={self.types[0]!r}."
            )
        start, others, relations = graph.surroundings
        given = {relation.key: relation for relation in relations}
        if missing := [key for key in self.relations if key not in given]:
            raise ValueError(f"The graph lacks the relations {missing}, which the model follows.")
        if new := [
            r.label
            for key, r in given.items()
            if key not in self.relations and {*key[::2]} & {*self.types}
        ]:
            warnings.warn(
                f"Not using the relations {new}: the model was fitted without them.", stacklevel=2
            )
        own = _with_edges(graph, np.empty((2, 0), int))
        nodes = {name: own if name == start else others[name] for name in self.types}
        return Flattened(nodes, [given[key] for key in self.relations])


def _with_edges(graph: Packed, edges: np.ndarray) -> Packed:
    """Return the samples alone, with other edges."""
    structure = graph.n_nodes, [edges.shape[1]], edges, None
    return pack(*structure, graph.node_columns, node_ids=graph.node_ids, origin=graph.origin)
