"""GraphCL's four views of a graph (You et al. 2020), drawn as masks."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sklearn_dsgas.nn import Batch

VIEWS = ("drop_nodes", "drop_edges", "mask_features", "subgraph")

_SUBGRAPH_HOPS = 8


def draw_view(
    batch: Batch, views: Sequence[str], ratio: float, generator: torch.Generator
) -> Batch:
    """Give each graph one of the views, chosen uniformly.

    Parameters
    ----------
    batch : Batch
    views : sequence of str
        Some of `VIEWS`.
    ratio : float
        The share of nodes, edges or feature rows that a view removes.
    generator : torch.Generator

    Returns
    -------
    Batch
    """

    def uniform(n: int) -> Tensor:
        return batch.weight.new_empty(n).uniform_(generator=generator)

    choice = (uniform(batch.n_graphs) * len(views)).long().index_select(0, batch.graph)
    has = {view: choice == (views.index(view) if view in views else -1) for view in VIEWS}
    draw = uniform(batch.n_nodes)
    dropped = has["drop_nodes"] & (draw < ratio)
    if "subgraph" in views:
        dropped |= has["subgraph"] & ~_grow(batch, 1 - ratio, uniform(batch.n_graphs), draw)
    cut = has["drop_edges"].index_select(0, batch.target) & (uniform(len(batch.target)) < ratio)
    return batch.masked(~dropped, ~cut, ~(has["mask_features"] & (draw < ratio)))


def _grow(batch: Batch, share: float, start: Tensor, draw: Tensor) -> Tensor:
    """Grow a connected part of each graph, hop by hop, toward a share of its nodes."""
    size = batch.graph_size
    seeds = (size.cumsum(0, dtype=torch.long) - size.long()) + (start * size).long()
    # Padding may lie between graphs, so count along the present nodes.
    seeds = torch.searchsorted(batch.present.cumsum(0, dtype=torch.long), seeds + 1)
    inside = torch.zeros_like(batch.present).index_fill_(0, seeds.clamp(max=batch.n_nodes - 1), 1)
    for _ in range(_SUBGRAPH_HOPS):
        reached = batch.adjacency.row_sum(inside.index_select(0, batch.source) * batch.weight)
        frontier = (reached > 0) * (1 - inside)
        room = share * size - batch.membership.row_sum(inside)
        chance = room / batch.membership.row_sum(frontier).clamp(min=1)
        inside += frontier * (draw < chance.index_select(0, batch.graph))
    return inside > 0
