"""Graphs mixed from planted, independent factors."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch, check_random_state

from sklearn_dsgas.graphs import Graphs, pack, to_columns

FACTOR_NAMES = ("size", "rewiring", "label_balance", "hub")


def make_factor_graphs(
    n_graphs: int = 600, *, random_state: Any = None, return_X_y: bool = False
) -> Any:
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
    factors = rng.uniform(size=(n_graphs, len(FACTOR_NAMES)))
    n_nodes = (20 + 31 * factors[:, 0]).astype(int)
    edges, labels = [], []
    for n, (_, rewiring, balance, hub) in zip(n_nodes, factors, strict=True):
        source = np.tile(np.arange(n), 2)
        step = np.where(rng.rand(2 * n) < rewiring / 2, rng.randint(1, n, 2 * n), [1] * n + [2] * n)
        spokes = rng.choice(np.arange(3, n - 2), int(16 * hub), replace=False)
        pairs = np.c_[[source, (source + step) % n], [0 * spokes, spokes]]
        edges.append(np.c_[pairs, pairs[::-1]])
        labels.append(2 * (rng.rand(n) < 0.1 + 0.8 * balance) + rng.randint(2, size=n))
    packed = pack(
        n_nodes,
        [part.shape[1] for part in edges],
        np.concatenate(edges, axis=1),
        node_columns=to_columns(np.concatenate(labels)),
    )
    if return_X_y:
        return Graphs(packed), factors
    target = (factors[:, 1] > 0.5).astype(int)
    return Bunch(data=Graphs(packed), target=target, factors=factors, factor_names=FACTOR_NAMES)
