"""Graphs and nodes that are made from planted, independent causes."""

import numpy as np
from sklearn.utils import Bunch, check_random_state

from sklearn_dsgas.graphs import Columns, Graphs, Nodes, Packed, pack, to_columns
from sklearn_dsgas.parameters import RandomState


def make_factor_graphs(
    n_graphs: int = 600, *, random_state: RandomState = None, return_X_y: bool = False
) -> Bunch | tuple[Graphs, np.ndarray]:
    """Generate graphs from four independent factors, each uniform on [0, 1].

    A graph starts as a ring in which every node is joined to its four nearest. Then:

    - ``size`` sets the number of nodes, from 20 to 50;
    - ``rewiring`` moves up to half of the edges to random nodes, which breaks triangles;
    - ``label_balance`` shifts the four node labels from the first two to the last two;
    - ``hub`` joins one node to up to 15 more.

    Parameters
    ----------
    n_graphs : int, default=600
    random_state : int, RandomState or None, default=None
    return_X_y : bool, default=False
        Return ``(data, factors)`` in place of a Bunch.

    Returns
    -------
    Bunch
        ``data`` is a `Graphs`; ``factors``, of shape (n_graphs, 4), is the truth, and
        ``factor_names`` names its columns. ``target`` is 1 where ``rewiring`` is above a
        half, else 0.

    Examples
    --------
    >>> make_factor_graphs(10, random_state=0).factors.shape
    (10, 4)
    """
    rng = check_random_state(random_state)
    factors = rng.uniform(size=(n_graphs, 4))
    n_nodes = (20 + 31 * factors[:, 0]).astype(int)
    edges, labels = [], []
    for n, (_, rewiring, balance, hub) in zip(n_nodes, factors, strict=True):
        source = np.tile(np.arange(n), 2)
        step = np.where(rng.rand(2 * n) < rewiring / 2, rng.randint(1, n, 2 * n), [1] * n + [2] * n)
        spokes = rng.choice(np.arange(3, n - 2), int(16 * hub), replace=False)
        edges.append(np.c_[[source, (source + step) % n], [0 * spokes, spokes]])
        labels.append(2 * (rng.rand(n) < 0.1 + 0.8 * balance) + rng.randint(2, size=n))
    graphs = Graphs(_undirected(n_nodes, edges, to_columns(np.concatenate(labels))))
    names = "size", "rewiring", "label_balance", "hub"
    return (graphs, factors) if return_X_y else _bunch(graphs, factors, names)


def make_block_graphs(
    n_graphs: int = 600, *, random_state: RandomState = None, return_X_y: bool = False
) -> Bunch | tuple[Graphs, np.ndarray]:
    """Generate stochastic block models from four independent factors, each uniform on [0, 1].

    A graph has 40 nodes. Each has a ``group``, 0 or 1, and two normal attributes, ``a`` and ``b``.

    - ``density`` sets the mean degree, from 3 to 7;
    - ``homophily`` sets the share of the edges within a group, from about 0.1 to 0.9;
    - ``level`` sets the mean of ``a``, from 0 to 2;
    - ``spread`` sets the deviation of ``b``, from 0.3 to 2.3.

    Parameters
    ----------
    n_graphs, random_state, return_X_y
        As in `make_factor_graphs`.

    Returns
    -------
    Bunch
        As from `make_factor_graphs`; ``target`` is 1 where ``homophily`` is above a half.

    Examples
    --------
    >>> make_block_graphs(10, random_state=0).factor_names
    ('density', 'homophily', 'level', 'spread')
    """
    rng, n = check_random_state(random_state), 40
    factors = rng.uniform(size=(n_graphs, 4))
    groups, edges = rng.randint(2, size=(n_graphs, n)), []
    for group, (density, homophily, _, _) in zip(groups, factors, strict=True):
        odds = np.where(group[:, None] == group, 0.1 + 0.8 * homophily, 0.9 - 0.8 * homophily)
        is_edge = rng.rand(n, n) < odds * (3 + 4 * density) * n / odds.sum()
        edges.append(np.array(np.triu(is_edge, 1).nonzero()))
    a = rng.normal(2 * factors[:, [2]], 1, groups.shape)
    b = rng.normal(0, 0.3 + 2 * factors[:, [3]], groups.shape)
    named = {"group": groups, "a": a, "b": b}
    columns = Columns.join([to_columns(v.ravel(), name) for name, v in named.items()], groups.size)
    graphs = Graphs(_undirected(np.full(n_graphs, n), edges, columns))
    names = "density", "homophily", "level", "spread"
    return (graphs, factors) if return_X_y else _bunch(graphs, factors, names)


def make_factor_nodes(
    n_nodes: int = 2000, *, random_state: RandomState = None, return_X_y: bool = False
) -> Bunch | tuple[Nodes, np.ndarray]:
    """Generate a graph whose nodes have three independent factors, each uniform on [0, 1].

    - ``trait`` is the node's own: the first four features show it, with a little noise;
    - ``place`` is shared with its neighbours, since edges join nodes whose places are close. The
      last four features show it with much noise, so it takes the neighbours to tell it well;
    - ``activity`` sets the expected degree, from about 5 to 40.

    Parameters
    ----------
    n_nodes : int, default=2000
    random_state, return_X_y
        As in `make_factor_graphs`.

    Returns
    -------
    Bunch
        As from `make_factor_graphs`, with a `Nodes`; ``target`` is 1 where ``place`` is above a
        half.

    Examples
    --------
    >>> make_factor_nodes(50, random_state=0).factors.shape
    (50, 3)
    """
    rng = check_random_state(random_state)
    factors = rng.uniform(size=(n_nodes, 3))
    trait, place, activity = factors.T
    # Each node has ends of edges by its activity. Ends pair off in the order of their places.
    ends = np.arange(n_nodes).repeat(np.round(5 * 8**activity).astype(int))
    ends = ends[np.argsort(place[ends] + rng.normal(0, 0.05, len(ends)))]
    pairs = ends[: len(ends) // 2 * 2].reshape(-1, 2)
    x = rng.normal(np.c_[trait, place].repeat(4, axis=1), [0.15] * 4 + [0.8] * 4)
    edges = pairs[pairs[:, 0] != pairs[:, 1]].T
    nodes = Nodes(_undirected(np.array([n_nodes]), [edges], to_columns(x)))
    names = "trait", "place", "activity"
    return (nodes, factors) if return_X_y else _bunch(nodes, factors, names)


def _undirected(n_nodes: np.ndarray, edges: list[np.ndarray], columns: Columns) -> Packed:
    both = [np.c_[pairs, pairs[::-1]] for pairs in edges]
    return pack(n_nodes, [part.shape[1] for part in both], np.hstack(both), node_columns=columns)


def _bunch(data: Graphs | Nodes, factors: np.ndarray, names: tuple[str, ...]) -> Bunch:
    target = (factors[:, 1] > 0.5).astype(int)
    return Bunch(data=data, target=target, factors=factors, factor_names=names)
