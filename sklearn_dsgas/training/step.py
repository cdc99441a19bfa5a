"""Run a phase on a batch: directly, or replayed as a CUDA graph."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from sklearn_dsgas.levels import GraphStore, Shape, Store
from sklearn_dsgas.nn import Batch
from sklearn_dsgas.training.phase import Phase

Update = Callable[[Batch], Tensor]
"""Updates parameters from a batch, and returns the detached loss."""


class EagerStep:
    """Runs an update on batches of their exact size."""

    def __init__(self, update: Update, store: Store) -> None:
        self.update, self.store = update, store

    def __call__(self, index: np.ndarray) -> Tensor:
        """Update from the samples at `index`, and return the loss."""
        return self.update(self.store.batch(index))


class StaticStep(EagerStep):
    """Runs an update on padded batches, and on CUDA replays the shapes that recur.

    The first batch of a shape runs eagerly, which is the warm-up that capture needs.
    """

    store: GraphStore

    def __init__(self, update: Update, store: GraphStore, phase: Phase) -> None:
        super().__init__(update, store)
        self.phase = phase
        self.trained: list[bool] = []
        self.indices: dict[Shape, Tensor] = {}
        self.graphs: dict[Shape, tuple[torch.cuda.CUDAGraph, Tensor]] = {}

    def __call__(self, index: np.ndarray) -> Tensor:
        """Update from the samples at `index`, and return the loss."""
        shape, device = self.store.shape(index).padded(), self.store.device
        if (trained := [p.requires_grad for p in self.phase.parameters]) != self.trained:
            # A callback has frozen or thawed parameters, which a replay would not notice.
            self.trained, self.indices, self.graphs = trained, {}, {}
        seen = shape in self.indices
        if not seen:
            self.indices[shape] = torch.empty(len(index), dtype=torch.long, device=device)
        self.indices[shape].copy_(torch.from_numpy(index), non_blocking=True)
        if device.type != "cuda" or not seen:
            return self._run(shape)
        with torch.cuda.device(device):
            if shape not in self.graphs:
                self._capture(shape)
            graph, loss = self.graphs[shape]
            graph.replay()
        return loss.clone()

    @cached_property
    def stream(self) -> torch.cuda.Stream:
        """The stream that steps are captured on."""
        return torch.cuda.Stream(self.store.device)

    def _run(self, shape: Shape) -> Tensor:
        return self.update(self.store.gather(self.indices[shape], shape))

    def _capture(self, shape: Shape) -> None:
        # The graphs never overlap in time and hand nothing to each other, so one pool serves.
        pool = next((graph.pool() for graph, _ in self.graphs.values()), None)
        graph = torch.cuda.CUDAGraph()
        # torch's own stream for captures stays on the first device that it was used with.
        with torch.cuda.graph(graph, pool, self.stream, capture_error_mode="thread_local"):
            self.graphs[shape] = graph, self._run(shape)
