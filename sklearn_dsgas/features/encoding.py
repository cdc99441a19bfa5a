"""From attributes to the numbers that the network takes, as learnt in `fit`."""

import warnings
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sklearn_dsgas.features.chemistry import Chemistry
from sklearn_dsgas.features.factors import Factors
from sklearn_dsgas.features.layout import Content, Encoded, Group, Layout
from sklearn_dsgas.features.matching import AttributeChoice
from sklearn_dsgas.features.notes import Notes
from sklearn_dsgas.features.position import Network, Position
from sklearn_dsgas.features.scaling import ColumnScaler
from sklearn_dsgas.features.structure import Structure
from sklearn_dsgas.features.weights import WeightScaler
from sklearn_dsgas.graphs import Columns, Packed
from sklearn_dsgas.graphs.errors import located
from sklearn_dsgas.graphs.matrices import stack
from sklearn_dsgas.graphs.packing import merge_repeats

MAX_WIDTH = 2**14
"""The network has weights for each input column, so a wider input is folded onto this many."""


@dataclass(frozen=True, eq=False)
class Encoder:
    """Chooses and scales attributes and weights, and adds structural features.

    Attributes
    ----------
    node_choice, edge_choice : AttributeChoice
    nodes, edges : ColumnScaler
    weights : WeightScaler
    structure : Structure or None
        None adds no structural features.
    adds_strength : bool
        Whether each node gets its edges' mean weight, which then reaches every architecture.
    factors : Factors or None
        Where there are any, the encoded graphs get their scores.
    chemistry : Chemistry or None
    position : Position or None
    ignores_blank : bool
        Whether node features that say nothing are passed over; see `without_blank`.
    """

    node_choice: AttributeChoice
    edge_choice: AttributeChoice
    nodes: ColumnScaler
    edges: ColumnScaler
    weights: WeightScaler
    structure: Structure | None
    adds_strength: bool = False
    factors: Factors | None = None
    chemistry: Chemistry | None = None
    position: Position | None = None
    ignores_blank: bool = False

    @classmethod
    def fit(
        cls,
        graphs: Packed,
        structural: bool,
        *,
        nodes_are_samples: bool = False,
        max_width: int | None = MAX_WIDTH,
    ) -> Self:
        """Decide which attributes are used and what they hold; learn vocabularies and scales."""
        node_choice = AttributeChoice.fit(graphs, "node", nodes_are_samples)
        edge_choice = AttributeChoice.fit(graphs, "edge", nodes_are_samples)
        _warn_of_left_out([node_choice, edge_choice])
        chemistry = None if nodes_are_samples else Chemistry.fit(graphs)
        graphs, _ = _select(graphs, node_choice, edge_choice)
        with located(graphs.at_node):
            nodes = ColumnScaler.fit(graphs.node_columns, max_width)
        with located(graphs.at_edge):
            edges = ColumnScaler.fit(graphs.edge_columns, MAX_WIDTH)
        weights, structure = WeightScaler.fit(graphs), Structure() if structural else None
        adds_strength = not nodes_are_samples and graphs.weights is not None
        scalers = nodes, edges, weights
        return cls(
            node_choice, edge_choice, *scalers, structure, adds_strength, chemistry=chemistry
        )

    @cached_property
    def layout(self) -> Layout:
        """The groups of attributes, chemistry, structure and position, as far as they exist."""
        edge_width = self.edges.width + self.weights.signed
        width = self.nodes.width + edge_width + self.adds_strength
        groups = [Group("attributes", width, Content.ATTRIBUTES)] if width else []
        if self.chemistry:
            groups.append(Group("chemistry", len(self.chemistry.names), Content.CHEMISTRY))
        groups += self.structure.groups if self.structure else ()
        groups += self.position.groups if self.position else ()
        return Layout(tuple(groups) or (Group("constant", 1, Content.STRUCTURE),), edge_width)

    def column_names(self, encoded: Encoded) -> dict[str, list[str]]:
        """Return the names of each group's columns, as the encoded graphs call them."""
        names = self.nodes.column_names(encoded.graphs.node_columns)
        names += (f"edges' {name}" for name in self.edges.column_names(encoded.graphs.edge_columns))
        names += ["positive edges"] * self.weights.signed
        names += ["edge weight at a node"] * self.adds_strength
        structure = self.structure.column_names() if self.structure else {"constant": ["constant"]}
        chemistry = {"chemistry": [*self.chemistry.names]} if self.chemistry else {}
        communities = {"communities": [*self.position.names]} if self.position else {}
        return {"attributes": names, **chemistry, **structure, **communities}

    def transform(self, graphs: Packed) -> Encoded:
        """Return the graphs with their features."""
        if graphs.surroundings:
            raise ValueError(
                "A typed graph needs a model that was fitted on one, with features='enriched'."
            )
        graphs = without_blank(graphs) if self.ignores_blank else graphs
        chemistry = {"chemistry": self.chemistry.transform(graphs)} if self.chemistry else {}
        graphs, notes = _select(graphs, self.node_choice, self.edge_choice)
        weights, scaled = self.weights.transform(graphs), []
        for choice, scaler in ((self.node_choice, self.nodes), (self.edge_choice, self.edges)):
            columns = graphs.columns(choice.kind)
            with located(graphs.locator(choice.kind)):
                x, unseen = scaler.transform(columns)
            named = {(str(choice.kind), columns.name(j)): n for j, n in unseen.most_common(20)}
            notes += Notes(Counter({choice.kind: columns.n_rows}), Counter(named))
            scaled.append(x)
        attributes, edge_inputs = scaled
        colours = self.nodes.colours(attributes), self.edges.colours(edge_inputs)
        if self.weights.signed:
            sign = np.sign(graphs.edge_weights(), dtype=np.float32)[:, None]
            edge_inputs = stack([edge_inputs, sign], axis=1)
        if edge_inputs.shape[1]:
            # A gate on messages is one number, so nodes also get their edges' features whole.
            attributes = stack([attributes, _incoming(graphs) @ edge_inputs], axis=1)
        if self.adds_strength:
            attributes = stack([attributes, _log_mean_weight(graphs, weights)], axis=1)
        inputs = {"attributes": attributes} if attributes.shape[1] else {}
        inputs |= chemistry | (self.structure.transform(graphs) if self.structure else {})
        inputs |= self.position.transform(Network.of(graphs, weights)) if self.position else {}
        inputs = inputs or {"constant": np.ones((graphs.node_ptr[-1], 1), np.float32)}
        on_edges = edge_inputs if edge_inputs.shape[1] else None
        encoded = Encoded(graphs, self.layout, inputs, weights, on_edges, notes, *colours)
        return encoded._replace(scores=self.factors.scores(encoded)) if self.factors else encoded


def without_blank(graph: Packed) -> Packed:
    """Drop node features that only stand in for none: an identity matrix, or equal rows."""
    x = graph.node_columns.values
    n, filled = x.shape[0], x != 0
    is_identity = x.shape[1] == n and all((filled.sum(axis=i) == 1).all() for i in (0, 1))
    is_equal = not (x[1:] != x[:-1]).sum()
    return (
        replace(graph, node_columns=Columns.empty(n))
        if n > 1 and (is_identity or is_equal)
        else graph
    )


def _select(
    graphs: Packed, node_choice: AttributeChoice, edge_choice: AttributeChoice
) -> tuple[Packed, Notes]:
    """Return the graphs with the chosen attributes alone."""
    nodes, on_nodes = node_choice.select(graphs)
    edges, on_edges = edge_choice.select(graphs)
    chosen = replace(graphs, node_columns=nodes, edge_columns=edges)
    if edges.width < graphs.edge_columns.width:  # Edges may have differed in the rest alone.
        chosen = merge_repeats(chosen)
    ignored = [*(("node", name) for name in on_nodes), *(("edge", name) for name in on_edges)]
    return chosen, Notes(ignored=frozenset(ignored))


def _incoming(graphs: Packed) -> sparse.csr_array:
    """Return the matrix that sums each node's incoming edges, over the root of their number."""
    target = graphs.global_edges()[1]
    share = np.bincount(target).astype(np.float32)[target] ** -0.5
    shape = graphs.node_ptr[-1], len(target)
    return sparse.csr_array((share, (target, np.arange(len(target)))), shape)


def _log_mean_weight(graphs: Packed, weights: np.ndarray) -> np.ndarray:
    target, n = graphs.global_edges()[1], graphs.node_ptr[-1]
    total, count = np.bincount(target, np.log(weights), n), np.bincount(target, minlength=n)
    return (total / count.clip(min=1)).astype(np.float32)[:, None]


def _warn_of_left_out(choices: list[AttributeChoice]) -> None:
    sentences = [
        f"Not using the {choice.kind} attribute {name!r}: it {reason}. To use it, name it in "
        f"{choice.kind}_attributes of from_networkx or from_tables."
        for choice in choices
        for name, reason in choice.left_out.items()
        if reason
    ]
    if sentences:
        warnings.warn(" ".join(sentences), stacklevel=2)
