"""Whole graphs as samples."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import add
from typing import ClassVar

import numpy as np
import torch
from sklearn.utils.parallel import delayed

from sklearn_dsgas.features import (
    Encoded,
    Encoder,
    Factors,
    FeatureEncoder,
    find_factors,
    without_factors,
)
from sklearn_dsgas.features.cropping import cropped
from sklearn_dsgas.features.graph_descriptors import GraphDescriptors
from sklearn_dsgas.features.notes import Notes
from sklearn_dsgas.graphs import (
    GraphError,
    Graphs,
    GraphsLike,
    Packed,
    read_chunks,
    split_by_size,
    starting_at,
)
from sklearn_dsgas.levels.base import Level, Part, Store, TrainingData
from sklearn_dsgas.levels.graph_store import GraphStore
from sklearn_dsgas.nn import Batch, GraphOutput, Model, ReadoutStyle, SuperNetwork
from sklearn_dsgas.parallel import parallel
from sklearn_dsgas.spaces import Setting

AUTO_GRAPHS, AUTO_SIZE = 8192, 3_000_000
"""``max_epochs="auto"`` trains on a random part with at most so many graphs, nodes plus edges."""
CHUNK_GRAPHS, CHUNK_SIZE = 4096, 500_000
"""`apply` holds at most so many graphs, nodes plus edges at a time."""
CPU_PASS = 40_000
"""Nodes plus edges in one forward pass on a CPU: what stays in its cache."""
GPU_PASS = 2**25
"""The same times the width of all factors' states, on a GPU: at most about 1.5 GB."""


class GraphLevel(Level[Graphs]):
    """Each graph is embedded on its own, so collections can be streamed."""

    name = "graphs"
    defaults: ClassVar[Mapping[str, Setting]] = {
        "hidden_size": 32,
        "n_layers": 3,
        "learning_rate": 5e-4,
        "max_epochs": "auto",
    }
    auto_steps, short_steps = 150, 12
    calibration_size = 50_000  # The output map standardises again, on many more.
    labelled_rate, labelled_batch = 4e-3, 64
    readouts: ClassVar[Mapping[str, ReadoutStyle]] = {
        "wide": ReadoutStyle.WIDE,
        "searched": ReadoutStyle.SEARCHED,
    }

    def samples(self, X: GraphsLike) -> Graphs:
        """Pack the graphs."""
        return Graphs(X)

    def context(self, samples: Graphs) -> Graphs:
        """Return the graphs themselves."""
        return samples

    def packed(self, samples: Graphs) -> Packed:
        """Return the graphs' arrays."""
        return samples.packed

    def prepare(
        self,
        samples: Graphs,
        *,
        enriched: bool,
        position: bool | None = False,
        n_factors: int,
        max_epochs: int | str,
        batch_size: int,
        rng: np.random.Generator,
        device: torch.device,
    ) -> TrainingData:
        """Fit the encoder on all graphs; a budget keeps a random part of a large collection."""
        graphs = samples.packed
        encoder = Encoder.fit(graphs, structural=enriched)
        if max_epochs in ("auto", 0):
            order = rng.permutation(len(graphs))[:AUTO_GRAPHS]
            enough = max(split_by_size(graphs.sizes[order], AUTO_SIZE)[0].stop, batch_size)
            graphs = graphs.take(np.sort(order[:enough]))
        encoded, further = encoder.transform(graphs), np.empty((len(graphs), 0))
        if n_factors:
            encoder, encoded, further = find_factors(
                encoder, encoded, GraphDescriptors, n_factors, rng
            )
        whole, parts = GraphStore(encoded, device), cropped(encoded, rng)
        return TrainingData(
            encoder, whole if parts is encoded else GraphStore(parts, device), whole, further
        )

    def store(self, encoder: FeatureEncoder, samples: Graphs, device: torch.device) -> GraphStore:
        """Put the graphs on the device."""
        return GraphStore(encoder.transform(samples.packed), device)

    def one_batch(self, encoded: Encoded, device: torch.device, dtype: torch.dtype) -> Batch:
        """Return the graphs as one disjoint union."""
        return GraphStore(encoded, device, dtype).batch(np.arange(len(encoded.graphs)))

    def build_output(self, network: SuperNetwork) -> GraphOutput:
        """Return the map that separates and whitens the blocks."""
        return GraphOutput(network)

    @torch.no_grad()
    def fit_output(self, model: Model, data: TrainingData, index: np.ndarray) -> None:
        """Fit the map on whole graphs."""
        passes = [(model.network(b), b.scores) for b in _batches(model.network, data.whole, index)]
        scores = [own for _, own in passes if own is not None]
        model.output.fit(
            torch.cat([z for z, _ in passes], dim=1), torch.cat(scores) if scores else None
        )

    def factor_scores(self, encoder: FeatureEncoder, factors: Factors, X: GraphsLike) -> np.ndarray:
        """Score the graphs a chunk at a time."""
        plain, parts = without_factors(encoder), []
        for start, graphs in _chunks(X):
            with starting_at(start):
                parts.append(factors.scores(plain.transform(graphs)))
        return np.concatenate(parts)

    def batches(
        self, encoder: FeatureEncoder, network: SuperNetwork, X: GraphsLike, device: torch.device
    ) -> Iterator[Batch]:
        """Yield the graphs in order, in batches of a size that suits the network."""
        notes = Notes()
        for start, graphs in _chunks(X):
            with starting_at(start):
                encoded = encoder.transform(graphs)
            notes += encoded.notes
            yield from _batches(network, GraphStore(encoded, device), np.arange(len(graphs)))
        notes.warn()

    def apply(
        self,
        encoder: FeatureEncoder,
        parts: Sequence[Part],
        X: GraphsLike,
        device: torch.device,
        n_jobs: int | None,
    ) -> np.ndarray:
        """Embed chunks of graphs through joblib."""
        jobs = (delayed(_run)(encoder, parts, device, *chunk) for chunk in _chunks(X))
        rows, notes = np.empty((0, 0), np.float32), Notes()
        for part, own in parallel(n_jobs, prefer="threads")(jobs):
            # Growing in place, because joining the parts at the end would double the memory.
            rows.resize((len(rows) + len(part), part.shape[1]), refcheck=False)
            rows[-len(part) :], notes = part, notes + own
        notes.warn()
        return rows


def _batches(network: SuperNetwork, store: Store, index: np.ndarray) -> Iterator[Batch]:
    on_gpu = GPU_PASS // (network.k * network.blueprint.hidden_size)
    size = CPU_PASS if store.device.type == "cpu" else on_gpu
    return (store.batch(index[run]) for run in split_by_size(store.sizes[index], size))


def _chunks(X: GraphsLike) -> Iterator[tuple[int, Packed]]:
    """Yield bounded runs of graphs, each with the position of its first."""
    start = 0
    for graphs in read_chunks(X, CHUNK_GRAPHS):
        runs = split_by_size(graphs.sizes, CHUNK_SIZE, CHUNK_GRAPHS)
        for run in runs:
            part = graphs.take(np.arange(run.start, run.stop)) if len(runs) > 1 else graphs
            yield start + run.start, part
        start += len(graphs)


def _run(
    encoder: FeatureEncoder,
    parts: Sequence[Part],
    device: torch.device,
    start: int,
    graphs: Packed,
) -> tuple[np.ndarray, Notes]:
    with starting_at(start), torch.inference_mode():
        encoded = encoder.transform(graphs)
        batches = _batches(parts[0].network, GraphStore(encoded, device), np.arange(len(graphs)))
        sums = [reduce(add, (head(network(b), b) for network, head in parts)) for b in batches]
        rows = torch.cat(sums).numpy(force=True)
        if not (finite := np.isfinite(rows).all(axis=1)).all():
            cause = "overflows the network: its degrees or weights are far above those in fit."
            raise GraphError(int(finite.argmin()), cause)
    return rows, encoded.notes
