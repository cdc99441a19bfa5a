"""Graphs with several types of node, of which one type is the samples."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from sklearn_dsgas.graphs.errors import RowError, check_size
from sklearn_dsgas.graphs.packed import Packed, Relation, Surroundings
from sklearn_dsgas.graphs.packing import pack


def links(
    edges: np.ndarray, weights: np.ndarray | None, shape: tuple[int, int]
) -> sparse.csr_array:
    """Return a relation's matrix. The weights of repeated edges add up; without any, one counts."""
    if weights is not None and (weights < 0).any():
        row = int((weights < 0).argmax())
        advice = "In a typed graph, give such edges a relation of their own, and positive weights."
        raise RowError(row, f"has a weight of {weights[row]:g}", advice)
    values = np.ones(edges.shape[1], bool) if weights is None else weights
    matrix = sparse.csr_array((values, tuple(edges)), shape)
    matrix.eliminate_zeros()
    return matrix.astype(np.float64)


def pack_typed(node_type: object, nodes: Mapping[str, Packed], given: Iterable[Relation]) -> Packed:
    """Return the nodes of one type with the edges among them, and the rest as their surroundings.

    Each of `nodes` is a graph with no edges.
    """
    if (own := nodes.get(name := str(node_type))) is None:
        raise ValueError(
            f"The graph has the node types {sorted(nodes)}. Name the one to embed, as in "
            f"node_type={min(nodes, default='')!r}; got {node_type!r}."
        )
    relations, n = _undirected(given), int(own.node_ptr[-1])
    check_size(
        sum(p.node_ptr[-1] for p in nodes.values()), 2 * sum(r.matrix.nnz for r in relations)
    )
    among = (r.matrix for r in relations if r.source == r.target == name)
    edges = np.array(sum(among, sparse.csr_array((n, n))).nonzero())
    graph = pack([n], [edges.shape[1]], edges, None, own.node_columns, node_ids=own.node_ids)
    others = {other: nodes[other] for other in sorted(nodes) if other != name}
    return replace(graph, origin=own.origin, surroundings=Surroundings(name, others, relations))


def _undirected(given: Iterable[Relation]) -> tuple[Relation, ...]:
    """Make one relation of each and its mirror image, such as PyG's ``rev_`` ones."""
    found: dict[tuple[str, ...], Relation] = {}
    for relation in sorted(given, key=lambda r: (r.name.startswith("rev_"), r.label)):
        plain = relation._replace(name=relation.name.removeprefix("rev_"))
        relation = plain if plain.key in found else relation
        first, matrix = found.setdefault(relation.key, relation), relation.matrix
        if first.source == first.target:
            matrix = matrix.maximum(matrix.T)
        matrix = matrix if relation.source == first.source else matrix.T
        found[relation.key] = first._replace(matrix=first.matrix.maximum(matrix))
    kept: list[Relation] = []
    for relation in found.values():
        if not any(_mirrors(relation, other) for other in kept):
            kept.append(relation)
    return tuple(kept)


def _mirrors(one: Relation, other: Relation) -> bool:
    is_reversed = (one.source, one.target) == (other.target, other.source)
    is_as_long = one.matrix.nnz == other.matrix.nnz > 0
    return is_reversed and is_as_long and not (one.matrix != other.matrix.T).nnz
