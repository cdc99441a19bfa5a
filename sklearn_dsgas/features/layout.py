"""The shape of the features, which a network is built for."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from sklearn_dsgas.features.notes import Notes
from sklearn_dsgas.graphs import Matrix, Packed


class Content(StrEnum):
    """What a group of node features holds."""

    ATTRIBUTES = "attributes"
    """What the user gave."""
    CHEMISTRY = "chemistry"
    """What RDKit computes for an atom."""
    STRUCTURE = "structure"
    """What the edges alone say."""
    HOPS = "hops"
    """The same features as the other groups, averaged over some number of hops."""
    RELATION = "relation"
    """The same, averaged along one relation of a typed graph."""
    POSITION = "position"
    """Where a node lies in the graph that was fitted."""
    COMMUNITIES = "communities"
    """How near it is to each of that graph's communities; for finding factors alone."""


@dataclass(frozen=True)
class Group:
    """Node features that a factor takes or leaves together."""

    name: str
    width: int
    content: Content


@dataclass(frozen=True)
class Layout:
    """The groups of node features, and the number of edge features.

    Attributes
    ----------
    groups : tuple of Group
        At least one; from those that describe a node itself to those that reach farthest.
    edge_width : int
    """

    groups: tuple[Group, ...]
    edge_width: int = 0

    @property
    def names(self) -> tuple[str, ...]:
        """The groups' names."""
        return tuple(group.name for group in self.groups)

    @property
    def width(self) -> int:
        """The width of the widest group."""
        return max(group.width for group in self.groups)

    @property
    def nearest(self) -> Group:
        """The group that says most about a node itself."""
        return self.groups[0]

    @property
    def farthest(self) -> Group:
        """The group that says most about a node's surroundings."""
        return self.groups[-1]

    @property
    def required(self) -> tuple[str, ...]:
        """The groups that must each reach some factor. Averages in between hold nothing more."""
        return (self.nearest.name, self.farthest.name) if self.holding(Content.HOPS) else self.names

    def holding(self, *contents: Content) -> list[Group]:
        """Return the groups that hold any of these."""
        return [group for group in self.groups if group.content in contents]


class Encoded(NamedTuple):
    """Graphs with their features ready for the network.

    Attributes
    ----------
    graphs : Packed
    layout : Layout
    inputs : dict of str to matrix of shape (n_nodes, width)
        Each group of node features.
    weights : ndarray of shape (n_edges,)
        Scaled edge weights.
    edge_inputs : matrix of shape (n_edges, edge_width) or None
    notes : Notes
        What the model could not use.
    colours, edge_colours : ndarray of shape (n_nodes,) and (n_edges,), or None
        A hash of all categories of each node and edge.
    scores : ndarray of shape (n_samples, k) or None
        Each sample's place along each factor.
    """

    graphs: Packed
    layout: Layout
    inputs: dict[str, Matrix]
    weights: np.ndarray
    edge_inputs: Matrix | None
    notes: Notes
    colours: np.ndarray | None = None
    edge_colours: np.ndarray | None = None
    scores: np.ndarray | None = None
