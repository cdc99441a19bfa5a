"""The transformer whose samples are the nodes of one graph."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch

from sklearn_dsgas.estimators.base import BaseTransformer
from sklearn_dsgas.features import Encoder, NodeEncoder
from sklearn_dsgas.graphs import Nodes, Packed, as_nodes
from sklearn_dsgas.levels import NodeStore
from sklearn_dsgas.models.model import NodeModel
from sklearn_dsgas.nn import ReadoutStyle
from sklearn_dsgas.objectives import NODE_PRETEXTS, Pretext
from sklearn_dsgas.parameters import Options, StrOptions

NODE_READOUTS = {"wide": ReadoutStyle.NODES, "searched": ReadoutStyle.SHARED_NODES}
AUTO_ROOTS = 40_960
"""``max_epochs="auto"`` starts its walks from at most so many nodes."""
SAMPLE_WALKS = 8
"""The walks that gather the surroundings of a node that is scored or labelled."""


@dataclass(kw_only=True, repr=False, eq=False)
class DSGASNodeTransformer(BaseTransformer):
    """Embed the nodes of a graph with K architectures that are searched without labels.

    `X` is a `Nodes`, or a bare PyG ``Data``, networkx graph or adjacency matrix. The search
    sees the features and edges of the whole graph, whichever of its nodes `X` holds. A fitted
    model embeds new nodes, and other graphs with the same features.

    Parameters
    ----------
    k : int, default=3
    hidden_size, n_layers, learning_rate, space, search
        As in `DSGASTransformer`, with 64, 2 and 0.005 where nothing else gives a value.
    pretext : {"neighbours", "lagraph"} or Pretext, default="neighbours"
        The label-free task that trains the weights.
    readout : {"wide", "searched"}, default="wide"
        ``"searched"`` is the paper's: the last layer's ``hidden_size`` columns for each
        factor. ``"wide"`` sets the factor's smoothed features, up to 256 columns, before them.
    features : {"enriched", "raw"}, default="enriched"
        ``"enriched"`` reduces the features and offers them at three reaches, among which each
        factor chooses. Nodes with no features get structural ones.
    max_epochs : int or "auto", default="auto"
        The number of passes over all nodes; 0 leaves the network untrained. ``"auto"`` is a
        fixed budget of work.
    batch_size : int, default=1024
        A step trains on the subgraph that short random walks from so many nodes visit: the
        whole graph, if it has no more nodes.
    callbacks, device, memory, random_state, verbose
        As in `DSGASTransformer`. All slices of one graph share an entry in `memory`.
    n_jobs : int, optional
        The number of trials that joblib runs at once.
    cuda_graphs : False
        Sampled subgraphs have no static shapes to replay.

    Attributes
    ----------
    architecture_, mixture_, options_, history_, trials_, n_iter_
        As in `DSGASTransformer`.

    Examples
    --------
    >>> import networkx as nx
    >>> model = DSGASNodeTransformer(readout="searched", max_epochs=2, random_state=0)
    >>> model.fit_transform(nx.barbell_graph(5, 2)).shape
    (12, 192)
    """

    k: int = 3
    pretext: str | Pretext = "neighbours"
    batch_size: int = 1024

    _level = "nodes"
    _model = NodeModel
    _defaults: ClassVar[dict[str, Any]] = {
        "hidden_size": 64,
        "n_layers": 2,
        "learning_rate": 5e-3,
        "max_epochs": "auto",
    }
    _pretexts = NODE_PRETEXTS
    _readouts = NODE_READOUTS
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseTransformer._parameter_constraints,
        "pretext": [StrOptions(set(NODE_PRETEXTS)), Pretext],
        "readout": [StrOptions(set(NODE_READOUTS))],
        "cuda_graphs": [Options(bool, {False})],
    }

    def _samples(self, X: Any) -> Nodes:
        return as_nodes(X)

    def _store(self, samples: Nodes, device: torch.device) -> NodeStore:
        encoded = self.encoder_.transform(samples.whole)
        return NodeStore(encoded, device, samples.positions, SAMPLE_WALKS)

    def _read(self, X: Any) -> Packed:
        return as_nodes(X).whole

    def _prepare(
        self, graphs: Packed, rng: np.random.Generator, device: torch.device
    ) -> tuple[Encoder | NodeEncoder, NodeStore, NodeStore]:
        enriched = self.features == "enriched"
        encoder = (
            NodeEncoder.fit(graphs, rng)
            if enriched
            else Encoder.fit(graphs, False, nodes_are_samples=True)
        )
        roots = rng.permutation(graphs.node_ptr[-1])
        roots = roots[:AUTO_ROOTS] if self.max_epochs == "auto" else roots
        store = NodeStore(encoder.transform(graphs), device, roots)
        store.neighbour_weight = getattr(encoder, "neighbour_weight", 1.0)
        return encoder, store, store

    def _apply(self, X: Any, output: str, onto: np.ndarray | None = None) -> np.ndarray:
        (model, device), nodes = self._model_on_device(), as_nodes(X)
        store = NodeStore(self.encoder_.transform(nodes.whole), device)
        store.encoded.notes.warn()
        order = np.argsort(nodes.positions, kind="stable")
        wanted, start = nodes.positions[order], 0
        rows = None
        for part in getattr(model, output)(store):
            inside = slice(*np.searchsorted(wanted, [start, start + len(part)]))
            found = part.numpy(force=True)[wanted[inside] - start]
            found = found if onto is None else found @ onto
            rows = np.empty((len(nodes), found.shape[1]), np.float32) if rows is None else rows
            rows[order[inside]], start = found, start + len(part)
        return np.asarray(rows)
