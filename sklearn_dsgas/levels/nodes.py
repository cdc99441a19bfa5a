"""The nodes of one graph as samples."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from sklearn_dsgas.features import (
    Encoded,
    Factors,
    FeatureEncoder,
    NodeEncoder,
    as_given,
    encode_nodes,
    without_factors,
)
from sklearn_dsgas.features.descriptors import thinned
from sklearn_dsgas.features.typed_encoding import TypedEncoder
from sklearn_dsgas.graphs import Nodes, NodesLike, Packed, as_nodes, in_id_order
from sklearn_dsgas.levels.base import Level, Part, TrainingData
from sklearn_dsgas.levels.node_store import WALK_STEPS, NodeStore, WholeGraphStore
from sklearn_dsgas.nn import Batch, Model, NodeOutput, ReadoutStyle, SuperNetwork
from sklearn_dsgas.nn.starting import start_from_data
from sklearn_dsgas.spaces import Setting

AUTO_ROOTS = 40_960
"""``max_epochs="auto"`` starts its walks from at most so many nodes."""
OUTPUT_ROOTS = 8192
"""The output map is fitted on so many nodes, in the subgraph that walks from them visit."""
SAMPLE_WALKS = 8
"""The walks that gather the surroundings of a node that is scored or labelled."""
TYPED_SCALE = 0.3
"""Damps the learned columns in a typed graph, where the inputs have seen more than the network."""
SMALL_GRAPH, WHOLE_SIZE = 4096, 1_000_000
"""Labels train on all of a graph of so few nodes, and never of more nodes plus edges than this."""


class NodeLevel(Level[Nodes]):
    """Training sees sampled subgraphs; the rows are exact, from a pass over the whole graph."""

    name = "nodes"
    defaults: ClassVar[Mapping[str, Setting]] = {
        "hidden_size": 64,
        "n_layers": 2,
        "learning_rate": 5e-3,
        "max_epochs": "auto",
    }
    auto_steps = short_steps = 40
    calibration_size = 200_000
    labelled_rate, labelled_batch = 8e-3, 2**20
    readouts: ClassVar[Mapping[str, ReadoutStyle]] = {
        "wide": ReadoutStyle.NODES,
        "searched": ReadoutStyle.SHARED_NODES,
    }

    def samples(self, X: NodesLike) -> Nodes:
        """Return the nodes."""
        return as_nodes(X)

    def context(self, samples: Nodes) -> Nodes:
        """Return all nodes of the graph."""
        return samples.all()

    def packed(self, samples: Nodes) -> Packed:
        """Return the whole graph."""
        return samples.whole

    def prepare(
        self,
        samples: Nodes,
        *,
        enriched: bool,
        position: bool | None = False,
        n_factors: int,
        max_epochs: int | str,
        batch_size: int,
        rng: np.random.Generator,
        device: torch.device,
    ) -> TrainingData:
        """Fit the encoder on the whole graph; a budget starts walks from a part of a large one."""
        graph = in_id_order(samples.whole)
        encoder, encoded, further = encode_nodes(graph, enriched, position, n_factors, rng)
        roots = rng.permutation(graph.node_ptr[-1])[: AUTO_ROOTS if max_epochs == "auto" else None]
        store = NodeStore(encoded, device, roots)
        return TrainingData(encoder, store, store, further[roots])

    def store(self, encoder: FeatureEncoder, samples: Nodes, device: torch.device) -> NodeStore:
        """Return the nodes, each with a sample of its surroundings."""
        return NodeStore(encoder.transform(samples.whole), device, samples.positions, SAMPLE_WALKS)

    def labelled_store(
        self, encoder: FeatureEncoder, samples: Nodes, device: torch.device
    ) -> NodeStore:
        """Train on the whole graph, unless it is large or the labelled nodes reach little of it."""
        graph = samples.whole
        reach = len(samples) * (SAMPLE_WALKS * WALK_STEPS + 1)
        if graph.sizes[0] > WHOLE_SIZE or graph.n_nodes[0] > max(reach, SMALL_GRAPH):
            return self.store(encoder, samples, device)
        return WholeGraphStore(encoder.transform(graph), device, samples.positions)

    def one_batch(self, encoded: Encoded, device: torch.device, dtype: torch.dtype) -> Batch:
        """Return the whole graph."""
        [block] = NodeStore(encoded, device, dtype=dtype).blocks(1)
        return block

    def initialise(self, network: SuperNetwork, data: TrainingData, seed: int) -> None:
        """Start the paper's network from the features; the default one has them in its rows."""
        if network.blueprint.readout is ReadoutStyle.SHARED_NODES:
            assert isinstance(data.store, NodeStore)
            inputs = {name: thinned(x) for name, x in data.store.encoded.inputs.items()}
            start_from_data(network, inputs, seed)

    def build_output(self, network: SuperNetwork) -> NodeOutput:
        """Return the map that sets the smoothed features beside the learned columns."""
        return NodeOutput(network)

    @torch.no_grad()
    def fit_output(self, model: Model, data: TrainingData, index: np.ndarray) -> None:
        """Damp the learned columns where neighbours are unlike, and fit the blocks' map."""
        encoder = as_given(data.encoder)
        if isinstance(encoder, NodeEncoder) and isinstance(model.output, NodeOutput):
            model.output.learned_scale *= encoder.neighbour_weight
        if isinstance(encoder, TypedEncoder) and isinstance(model.output, NodeOutput):
            model.output.learned_scale *= TYPED_SCALE
        batch = data.whole.batch(index[:OUTPUT_ROOTS])
        gathered = model.output.gather(model.network(batch), batch, model.network)[:, batch.samples]
        model.output.fit(gathered, None if batch.scores is None else batch.scores[batch.samples])

    def factor_scores(self, encoder: FeatureEncoder, factors: Factors, X: NodesLike) -> np.ndarray:
        """Score the whole graph, and keep the nodes in `X`."""
        nodes = as_nodes(X)
        return factors.scores(without_factors(encoder).transform(nodes.whole))[nodes.positions]

    @torch.no_grad()
    def apply(
        self,
        encoder: FeatureEncoder,
        parts: Sequence[Part],
        X: NodesLike,
        device: torch.device,
        n_jobs: int | None,
    ) -> np.ndarray:
        """Embed the whole graph, and keep the rows of the nodes in `X`."""
        nodes = as_nodes(X)
        encoded, order = encoder.transform(nodes.whole), np.argsort(nodes.positions, kind="stable")
        encoded.notes.warn()
        wanted, rows = nodes.positions[order], None
        store = NodeStore(encoded, device)
        for z, block, head in (
            (*pair, h) for network, h in parts for pair in _embed(network, store)
        ):
            inside = slice(*np.searchsorted(wanted, [block.rows.start, block.rows.stop]))
            found = head(z, block).numpy(force=True)[wanted[inside] - block.rows.start]
            rows = np.zeros((len(nodes), found.shape[1]), np.float32) if rows is None else rows
            rows[order[inside]] += found
        return np.asarray(rows)


def _embed(network: SuperNetwork, store: NodeStore) -> Iterator[tuple[Tensor, Batch]]:
    """Run layer by layer over the whole graph, a block of nodes at a time."""
    mixture = network.mixture()
    states = [torch.cat([network.start(block, mixture) for block in store.blocks()], dim=1)]
    for layer in network.layers:
        x = states[-1].new_empty(network.k, *states[-1].shape[1:])
        for block in store.blocks():
            x[:, block.rows] = layer.convolve(states[-1], block, mixture)
        h = layer.activate(x, states, store.without_edges(), mixture)
        states = [*states, h] if layer.has_skips else [h]
        del x
    for block in store.blocks():
        yield network.end([states[-1][:, block.rows]], [block], mixture), block
