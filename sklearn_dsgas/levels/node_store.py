"""One graph whose nodes are the samples: sampled parts to train on, exact blocks to embed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sklearn_dsgas.features import Encoded
from sklearn_dsgas.graphs import offsets, spans, split_by_size
from sklearn_dsgas.levels.graph_store import with_loops
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.features import to_features
from sklearn_dsgas.nn.sparse import SparsityPattern

WALK_STEPS = 3
"""A training batch is the subgraph that random walks of this length from its roots visit."""
BLOCK_SIZE, MAX_BLOCKS = 200_000, 32
"""Nodes plus edges in a block, unless that would make more blocks than this."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Block(Batch):
    """A run of a graph's nodes with all their incoming edges, whose sources are anywhere in it.

    The run is `rows`. `target` counts from its start, and `source` from the graph's.

    Attributes
    ----------
    degrees : Tensor of shape (n_all_nodes,)
    """

    degrees: Tensor

    @cached_property
    def adjacency(self) -> SparsityPattern:
        """The pattern that takes all nodes to the run's."""
        return SparsityPattern(self.target, self.source, (self.n_nodes, len(self.degrees)))

    @property
    def source_degree(self) -> Tensor:
        """The degrees that `source` indexes."""
        return self.degrees


class NodeStore:
    """An encoded graph that stays on the host, and goes to the device a part at a time.

    Parameters
    ----------
    encoded : Encoded
        One graph with its features.
    device : torch.device
    roots : ndarray, optional
        The nodes that training starts walks from; by default all.
    n_walks : int, default=1
        The walks from each root.
    dtype : torch.dtype, default=torch.float32

    Attributes
    ----------
    sizes : ndarray of shape (n_roots,)
        The nodes plus edges that a root adds to a batch, roughly.
    """

    def __init__(
        self,
        encoded: Encoded,
        device: torch.device,
        roots: np.ndarray | None = None,
        n_walks: int = 1,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self.encoded, self.device, self.dtype = encoded, device, dtype
        self.layout, self.n_walks = encoded.layout, n_walks
        self.n_nodes = int(encoded.graphs.node_ptr[-1])
        self.roots = np.arange(self.n_nodes) if roots is None else roots
        self.sizes = np.full(len(self.roots), 16 * (n_walks * WALK_STEPS + 1))
        self._source, self._target = encoded.graphs.global_edges()
        self._ptr = offsets(np.bincount(self._target, minlength=self.n_nodes))
        self._degree = np.bincount(self._target, encoded.weights, minlength=self.n_nodes)

    def __len__(self) -> int:
        return len(self.roots)

    def batch(self, index: np.ndarray) -> Batch:
        """Return the subgraph round the roots at the given positions, which also seed it."""
        rng, walk = np.random.default_rng(index[:8]), [self.roots[index].repeat(self.n_walks)]
        for _ in range(WALK_STEPS):
            going = walk[-1][self._ptr[walk[-1] + 1] > self._ptr[walk[-1]]]
            walk.append(self._source[rng.integers(self._ptr[going], self._ptr[going + 1])])
        nodes = np.unique(np.concatenate(walk))
        ptr, edges = spans(self._ptr, nodes)
        local = np.full(self.n_nodes, -1, np.int32)
        local[nodes] = np.arange(len(nodes))
        source, target = local[self._source[edges]], np.arange(len(nodes)).repeat(np.diff(ptr))
        edges, source, target = (a[source >= 0] for a in (edges, source, target))
        # The edges that remain stand in for those left out, so that sums keep their size.
        weights = self.encoded.weights[edges]
        weights = weights * self._degree[nodes][target] / np.bincount(target, weights)[target]
        return Batch(
            **self._fields(nodes, np.arange(len(nodes)), edges, source, target, weights),
            index=self._put(index, torch.long),
            samples=self._put(local[self.roots[index]], torch.long),
        )

    def blocks(self, n_blocks: int = MAX_BLOCKS) -> Iterator[Block]:
        """Yield the whole graph, a run of nodes at a time, in about `n_blocks` runs at most."""
        sizes, degrees = np.diff(self._ptr) + 1, self._put(self._degree)
        for rows in split_by_size(sizes, max(BLOCK_SIZE, sizes.sum() // n_blocks)):
            edges = np.arange(self._ptr[rows.start], self._ptr[rows.stop])
            source, target = self._source[edges], self._target[edges]
            loops, weights = np.arange(rows.start, rows.stop), self.encoded.weights[edges]
            fields = self._fields(rows, loops, edges, source, target - rows.start, weights)
            yield Block(**fields, rows=rows, degrees=degrees)

    def without_edges(self) -> Batch:
        """Return all nodes, with neither features nor edges: enough to normalise them."""
        no_ends, no_values = self._put(np.empty(0), torch.long), self._put(np.empty(0))
        present = self._put(np.ones(self.n_nodes))
        graph = torch.zeros_like(present, dtype=torch.long)
        return Batch(
            self.layout,
            {},
            no_ends,
            no_ends,
            no_values,
            no_values,
            None,
            graph,
            present,
            n_graphs=1,
        )

    def _fields(
        self,
        nodes: np.ndarray | slice,
        loops: np.ndarray,
        edges: np.ndarray,
        source: np.ndarray,
        target: np.ndarray,
        weights: np.ndarray,
    ) -> dict[str, Any]:
        source, target, given = with_loops(source, target, loops)
        inputs, edge_inputs, scores = (
            self.encoded.inputs,
            self.encoded.edge_inputs,
            self.encoded.scores,
        )
        if edge_inputs is not None and len(edges):
            edge_inputs = to_features(edge_inputs[edges[given]], self.device, self.dtype)
        return {
            "layout": self.layout,
            "inputs": {
                k: to_features(x[nodes], self.device, self.dtype) for k, x in inputs.items()
            },
            "source": self._put(source, torch.long),
            "target": self._put(target, torch.long),
            "weight": self._put(np.r_[weights, 0][given]),
            "loop": self._put(given < 0),
            "edge_inputs": edge_inputs if len(edges) else None,
            "graph": self._put(np.zeros(len(loops)), torch.long),
            "present": self._put(np.ones(len(loops))),
            "n_graphs": 1,
            "scores": None if scores is None else self._put(scores[nodes]),
        }

    def _put(self, array: np.ndarray, dtype: torch.dtype | None = None) -> Tensor:
        return torch.as_tensor(array, dtype=dtype or self.dtype, device=self.device)


@dataclass(frozen=True, eq=False, kw_only=True)
class WholeGraph(Batch):
    """All nodes of a graph. Its copies share one `pattern`, so the edges are sorted only once."""

    pattern: SparsityPattern

    @cached_property
    def adjacency(self) -> SparsityPattern:
        """The shared pattern."""
        return self.pattern


class WholeGraphStore(NodeStore):
    """Every batch is the whole graph, which stays on the device; only its samples differ."""

    def __init__(self, encoded: Encoded, device: torch.device, roots: np.ndarray) -> None:
        super().__init__(encoded, device, roots)
        self.sizes = np.zeros(len(roots), int)
        nodes, edges = np.arange(self.n_nodes), np.arange(len(self._source))
        fields = self._fields(nodes, nodes, edges, self._source, self._target, encoded.weights)
        self._whole = WholeGraph(**fields, pattern=Batch(**fields).adjacency)

    def batch(self, index: np.ndarray) -> Batch:
        """Return the graph, with the roots at the given positions as its samples."""
        positions = (self._put(own, torch.long) for own in (index, self.roots[index]))
        return replace(self._whole, index=next(positions), samples=next(positions))
