"""A batch of graphs on the device."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from sklearn_dsgas.features import Layout
from sklearn_dsgas.nn.features import Features, take_rows
from sklearn_dsgas.nn.sparse import SparsityPattern


@dataclass(frozen=True, eq=False)
class Batch:
    """Graphs as one disjoint union, with one added loop at each node.

    Nothing is ever removed from a batch: views and padding set weights to zero, so that
    shapes don't depend on random draws. After a `Coarsening`, `weight`, `present` and what follows
    from them have a first axis for the factors.

    Attributes
    ----------
    layout : Layout
    inputs : dict of str to Features
        Groups of node features, each of shape (n_nodes, width).
    source, target : Tensor of shape (n_edges,)
        The edges, sorted by target.
    weight : Tensor of shape (n_edges,)
        Edge weights; zero at the added loops.
    loop : Tensor of shape (n_edges,)
        One at the added loops, else zero.
    edge_inputs : Features of shape (n_edges, width) or None
        Edge features.
    graph : Tensor of shape (n_nodes,)
        Each node's graph, sorted.
    present : Tensor of shape (n_nodes,)
        Zero for a dropped or padding node, else one.
    visible : Tensor of shape (n_nodes,) or None
        Zero for a node whose features are masked, else one.
    n_graphs : int
    colour, edge_colour : Tensor of shape (n_nodes,) and (n_edges,), or None
        A hash of all categories of each node and edge.
    scores : Tensor of shape (n, k) or None
        The place along each factor of each graph, or where nodes are the samples, of each node.
    index : Tensor of shape (n_samples,) or None
        The samples' positions in their store.
    samples : Tensor of shape (n_samples,) or slice
        Which of the network's embeddings are those samples'; the rest are their surroundings.
    generator : torch.Generator or None
        What dropout draws from; None outside training.
    rows : slice
        Which of the states given to a layer are this batch's nodes; see `Block`.
    coarse : bool
        Whether large products may be rounded to bfloat16, as in a training step.
    """

    layout: Layout
    inputs: dict[str, Features]
    source: Tensor
    target: Tensor
    weight: Tensor
    loop: Tensor
    edge_inputs: Features | None
    graph: Tensor
    present: Tensor
    n_graphs: int
    colour: Tensor | None = None
    edge_colour: Tensor | None = None
    scores: Tensor | None = None
    visible: Tensor | None = None
    index: Tensor | None = None
    samples: Tensor | slice = field(default_factory=lambda: slice(None))
    generator: torch.Generator | None = None
    rows: slice = field(default_factory=lambda: slice(None))
    coarse: bool = False

    @property
    def n_nodes(self) -> int:
        """The number of nodes, absent ones included."""
        return len(self.graph)

    @cached_property
    def adjacency(self) -> SparsityPattern:
        """The pattern that takes each edge's source to its target."""
        return SparsityPattern(self.target, self.source, (self.n_nodes, self.n_nodes))

    @cached_property
    def incidence(self) -> tuple[SparsityPattern, SparsityPattern]:
        """The patterns that take each edge's source to the edge, and the edge to its target."""
        edges = torch.arange(len(self.source), device=self.source.device)
        n_targets, n_sources = self.adjacency.shape
        return (
            SparsityPattern(edges, self.source, (len(edges), n_sources)),
            SparsityPattern(self.target, edges, (n_targets, len(edges))),
        )

    @cached_property
    def membership(self) -> SparsityPattern:
        """The pattern that takes each node to its graph."""
        nodes = torch.arange(self.n_nodes, device=self.graph.device)
        return SparsityPattern(self.graph, nodes, (self.n_graphs, self.n_nodes))

    @cached_property
    def degree(self) -> Tensor:
        """Each node's total incoming weight, of shape (n_nodes,)."""
        return self.adjacency.row_sum(self.weight)

    @property
    def source_degree(self) -> Tensor:
        """The degrees that `source` indexes."""
        return self.degree

    @cached_property
    def inverse_degree(self) -> Tensor:
        """One over `degree`, of shape (n_nodes, 1); zero where no edge comes in."""
        return torch.where(self.degree > 1e-30, 1 / self.degree, 0)[..., None]

    @cached_property
    def mean_weight(self) -> Tensor:
        """The entries of :math:`D^{-1} A`, of shape (n_edges,)."""
        return self.weight * self.inverse_degree[..., 0].index_select(-1, self.target)

    @cached_property
    def looped_weight(self) -> Tensor:
        """The entries of :math:`A + I`, of shape (n_edges,)."""
        return self.weight + self.loop

    @cached_property
    def symmetric_weight(self) -> Tensor:
        """The entries of :math:`D^{-1/2} (A + I) D^{-1/2}`, of shape (n_edges,)."""
        at_source = self.source_degree.index_select(-1, self.source)
        ends = ((at_source + 1) * (self.degree + 1).index_select(-1, self.target)).rsqrt()
        return self.looped_weight * ends

    @cached_property
    def graph_size(self) -> Tensor:
        """Each graph's number of present nodes, of shape (n_graphs,)."""
        return self.membership.row_sum(self.present)

    def pool_index(self, k: int) -> Tensor:
        """Return each node's graph, counted across `k` factors, in shape (k, n_nodes).

        Each factor has ``n_graphs + 1`` numbers; the last takes the absent nodes.
        """
        if k not in self._pool_indices:
            n = self.n_graphs + 1
            starts = torch.arange(0, k * n, n, device=self.graph.device)[:, None]
            self._pool_indices[k] = torch.where(self.present > 0, self.graph, n - 1) + starts
        return self._pool_indices[k]

    @cached_property
    def _pool_indices(self) -> dict[int, Tensor]:
        return {}

    def twice(self) -> Self:
        """Return two copies in one batch, so that two views need one pass."""

        def both(tensor: Tensor, shift: int = 0) -> Tensor:
            return torch.cat([tensor, tensor + shift])

        nodes = both(self.membership.column)
        edges = both(torch.arange(len(self.source), device=nodes.device))
        return type(self)(
            layout=self.layout,
            inputs={name: take_rows(x, nodes) for name, x in self.inputs.items()},
            source=both(self.source, self.n_nodes),
            target=both(self.target, self.n_nodes),
            weight=both(self.weight),
            loop=both(self.loop),
            edge_inputs=None if self.edge_inputs is None else take_rows(self.edge_inputs, edges),
            graph=both(self.graph, self.n_graphs),
            present=both(self.present),
            n_graphs=2 * self.n_graphs,
            colour=None if self.colour is None else both(self.colour),
            edge_colour=None if self.edge_colour is None else both(self.edge_colour),
            generator=self.generator,
        )

    def masked(self, nodes: Tensor, edges: Tensor, features: Tensor) -> Self:
        """Return the view that keeps the nodes, edges and node features marked True."""
        present = self.present * nodes
        kept = present.index_select(0, self.source) * present.index_select(0, self.target) * edges
        return replace(
            self, present=present, weight=self.weight * kept, visible=features.to(present.dtype)
        )
