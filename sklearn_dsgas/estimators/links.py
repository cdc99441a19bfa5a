"""Pairs of nodes as rows, for predicting links."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from sklearn_dsgas.estimators.nodes import DSGASNodeTransformer
from sklearn_dsgas.features.averaging import undirected
from sklearn_dsgas.graphs import NodesLike, as_nodes

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

type Pairs = np.ndarray | Tensor | pd.DataFrame | Iterable[tuple[object, object]]
CHUNK = 8192


def link_features(
    model: DSGASNodeTransformer,
    X: NodesLike,
    pairs: Pairs,
    *,
    allow_edges: bool = False,
) -> np.ndarray:
    """Turn pairs of node ids into rows for a classifier of links.

    The order within a pair does not matter.

    Parameters
    ----------
    model : DSGASNodeTransformer
        Fitted without the links that are to be predicted.
    X : Nodes or graph
        The graph without those links.
    pairs : array-like or DataFrame of shape (n_pairs, 2)
        Node ids; of PyG's ``edge_label_index``, the transpose.
    allow_edges : bool, default=False
        A pair that is an edge of `X` shows in the embeddings, so that a score on it is too good.
        It is refused, unless this is set.

    Returns
    -------
    ndarray of shape (n_pairs, k + 4)
        The cosine of the two nodes in each factor; the lower and the higher degree; the common
        neighbours, by Adamic and Adar's weights; and whether a node has no edge. Counts are
        logarithms.

    Examples
    --------
    >>> import networkx as nx
    >>> graph = nx.barbell_graph(5, 2)
    >>> model = DSGASNodeTransformer(random_state=0).fit(graph)
    >>> link_features(model, graph, [(0, 5), (0, 11)]).shape
    (2, 7)
    """
    nodes = as_nodes(X).all()
    source, target = (nodes.loc.rows(ids) for ids in _ends(pairs))
    edges = undirected(nodes.whole, np.ones(nodes.whole.edges.shape[1]))
    if not allow_edges and (is_edge := edges[source, target] > 0).any():
        first = nodes.ids[[source[is_edge][0], target[is_edge][0]]].tolist()
        raise ValueError(
            f"{is_edge.sum()} pairs are edges of the graph, such as {first}, so their rows would "
            "give the answer away. Leave those edges out of the graph, in fit too; or, to judge "
            "existing edges, pass allow_edges=True."
        )
    needed, (first_row, second_row) = np.unique([source, target], return_inverse=True)
    rows, k = np.asarray(model.transform(nodes[needed])), model.architecture_.k
    blocks = normalize(rows.reshape(len(rows) * k, -1)).reshape(len(rows), k, -1)
    degree = np.diff(edges.indptr)
    rarity = 1 / np.log(degree.clip(min=2))
    cosines, common = np.empty((len(source), k)), np.empty(len(source))
    for part in gen_batches(len(source), CHUNK):
        cosines[part] = np.einsum("nkw,nkw->nk", blocks[first_row[part]], blocks[second_row[part]])
        common[part] = (edges[source[part]] * edges[target[part]]) @ rarity
    low, high = np.sort([degree[source], degree[target]], axis=0)
    return np.c_[cosines, np.log1p([low, high, common]).T, low == 0].astype(np.float32)


def _ends(pairs: Pairs) -> np.ndarray:
    """Return the ids in shape (2, n_pairs). An id may itself be a tuple."""
    if isinstance(pairs, Iterable) and not hasattr(pairs, "shape"):
        ends = np.array([np.fromiter(own, object) for own in zip(*pairs, strict=True)])
    else:
        ends = np.asarray(pairs).T
    if ends.ndim != 2 or len(ends) != 2 or not ends.size:
        raise ValueError(
            "pairs must hold at least one pair of node ids, in shape (n_pairs, 2). "
            "For an edge_index, pass its transpose."
        )
    return ends
