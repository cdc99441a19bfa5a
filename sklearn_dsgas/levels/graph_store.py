"""Graphs that stay on the device, and are gathered into batches there."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sklearn_dsgas.features import Encoded
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.features import Rows, SparseRows, dense, take_rows, to_features


class Shape(NamedTuple):
    """The sizes of a batch's tensors; `n_edges` counts the added loops."""

    n_graphs: int
    n_nodes: int
    n_edges: int

    def padded(self) -> "Shape":
        """Round up to one of four sizes an octave, so that few shapes recur."""

        def rounded(size: int) -> int:
            step = 1 << max(size.bit_length() - 3, 0)
            return (size // step + 1) * step

        return Shape(self.n_graphs, rounded(self.n_nodes), rounded(self.n_edges))


class GraphStore:
    """Encoded graphs on a device.

    Parameters
    ----------
    encoded : Encoded
        The graphs with their features.
    device : torch.device
    dtype : torch.dtype, default=torch.float32

    Attributes
    ----------
    sizes : ndarray of shape (n_graphs,)
        Each graph's nodes plus edges.
    """

    def __init__(
        self, encoded: Encoded, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> None:
        graphs, self.layout = encoded.graphs, encoded.layout
        self.device, self.sizes = device, graphs.sizes
        self._n_nodes = graphs.n_nodes

        def put(array: np.ndarray, kind: torch.dtype) -> Tensor:
            return torch.as_tensor(array, dtype=kind, device=device)

        source, target = graphs.global_edges()
        *ends, given = with_loops(source, target, np.arange(graphs.node_ptr[-1]))
        self._ends = put(np.stack(ends), torch.long)
        self._weights = put(np.stack([np.r_[encoded.weights, 0][given], given < 0]), dtype)
        self._starts = np.stack([graphs.node_ptr, graphs.edge_ptr + graphs.node_ptr])
        self._node_ptr, self._edge_ptr = put(self._starts, torch.long)
        self._inputs = {name: to_features(x, device, dtype) for name, x in encoded.inputs.items()}
        self._scores = None if encoded.scores is None else put(encoded.scores, dtype)
        self._colour = self._edge_colour = None
        if encoded.colours is not None and encoded.edge_colours is not None:
            self._colour = put(encoded.colours, torch.long)
            self._edge_colour = put(np.r_[encoded.edge_colours, 0][given], torch.long)
        self._edge_inputs = None
        if encoded.edge_inputs is not None and len(source):
            # A loop borrows some edge's row; the network ignores features at loops.
            self._edge_inputs = to_features(encoded.edge_inputs[given], device, dtype)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def is_dense(self) -> bool:
        """Whether all features are dense; sparse ones give a batch no static shape."""
        features = (*self._inputs.values(), self._edge_inputs)
        return not any(isinstance(x, SparseRows) for x in features)

    def shape(self, index: np.ndarray) -> Shape:
        """Return the exact shape of a batch, without asking the device."""
        return Shape(len(index), int(self._n_nodes[index].sum()), int(self.sizes[index].sum()))

    def batch(self, index: np.ndarray) -> Batch:
        """Return the graphs at the given positions."""
        on_device, shape = torch.as_tensor(index, device=self.device), self.shape(index)
        if not len(index) or (np.diff(index) != 1).any():
            return self.gather(on_device, shape)
        # Graphs that follow each other, as in transform, need no copies.
        first_node, first_edge = self._starts[:, index[0]].tolist()
        nodes = slice(first_node, first_node + shape.n_nodes)
        edges = slice(first_edge, first_edge + shape.n_edges)
        counts = self._node_ptr[index[0] : index[-1] + 2].diff()
        return self._batch(
            on_device,
            nodes,
            edges,
            ends=self._ends[:, edges] - first_node,
            weights=self._weights[:, edges],
            graph=torch.repeat_interleave(counts, output_size=shape.n_nodes),
            present=self._weights.new_ones(shape.n_nodes),
        )

    def gather(self, index: Tensor, shape: Shape) -> Batch:
        """Gather graphs by index arithmetic alone, padded to `shape`."""
        graph, nodes, node_shift, present = _runs(self._node_ptr, index, shape.n_nodes)
        edge_graph, edges, _, real = _runs(self._edge_ptr, index, shape.n_edges)
        shift = node_shift.index_select(0, edge_graph)

        # Padding edges are spread over the padding nodes: one long row would stall a GPU.
        n_nodes, n_edges = present.sum(), real.sum()
        spare = (torch.arange(shape.n_edges, device=self.device) - n_edges).mul_(
            shape.n_nodes - n_nodes
        ) // (shape.n_edges - n_edges).clamp(min=1) + n_nodes

        return self._batch(
            index,
            nodes,
            edges,
            ends=torch.where(real, self._ends.gather(1, edges.expand(2, -1)) - shift, spare),
            weights=self._weights.gather(1, edges.expand(2, -1)) * real,
            graph=graph,
            present=present.to(self._weights.dtype),
        )

    def _batch(
        self,
        index: Tensor,
        nodes: Rows,
        edges: Rows,
        *,
        ends: Tensor,
        weights: Tensor,
        graph: Tensor,
        present: Tensor,
    ) -> Batch:
        def rows(stored: Tensor | None, wanted: Rows) -> Tensor | None:
            return None if stored is None else dense(take_rows(stored, wanted))

        (source, target), (weight, loop) = ends, weights
        return Batch(
            layout=self.layout,
            inputs={name: take_rows(x, nodes) for name, x in self._inputs.items()},
            source=source,
            target=target,
            weight=weight,
            loop=loop,
            edge_inputs=None if self._edge_inputs is None else take_rows(self._edge_inputs, edges),
            graph=graph,
            present=present,
            n_graphs=len(index),
            index=index,
            colour=rows(self._colour, nodes),
            edge_colour=rows(self._edge_colour, edges),
            scores=rows(self._scores, index),
        )


def with_loops(
    source: np.ndarray, target: np.ndarray, loops: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Put a loop before each target's edges, so that GCN and GAT need no separate self term.

    `loops` holds each target's number among the sources. Returns the new sources and targets,
    and each edge's old position, which is -1 at the loops.
    """
    edges = np.arange(len(source))
    targets = np.arange(len(loops)).repeat(np.bincount(target, minlength=len(loops)) + 1)
    sources, given, places = loops[targets], np.full(len(targets), -1), edges + target + 1
    sources[places], given[places] = source, edges
    return sources, targets, given


def _runs(ptr: Tensor, index: Tensor, size: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Lay the chosen runs end to end, and lengthen the last one up to `size` entries.

    Returns each entry's run and stored position, how far each run moved, and which
    entries are real.
    """
    starts = ptr[index]
    counts = ptr[index + 1] - starts
    ends = counts.cumsum(0)
    shift = starts - (ends - counts)
    counts[-1:] += size - ends[-1:]
    run = torch.repeat_interleave(counts, output_size=size)
    position = torch.arange(size, device=ptr.device)
    real = position < ends[-1:]
    return run, (position + shift.index_select(0, run)) * real, shift, real
