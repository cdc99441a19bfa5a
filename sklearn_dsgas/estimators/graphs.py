"""The transformer whose samples are graphs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from sklearn.utils.parallel import delayed

from sklearn_dsgas.estimators.base import BaseTransformer
from sklearn_dsgas.features import Encoder
from sklearn_dsgas.features.cropping import cropped
from sklearn_dsgas.features.notes import Notes
from sklearn_dsgas.graphs import (
    GraphError,
    Graphs,
    Packed,
    read,
    read_chunks,
    split_by_size,
    starting_at,
)
from sklearn_dsgas.levels import GraphStore
from sklearn_dsgas.models.model import GraphModel, Model
from sklearn_dsgas.nn import ReadoutStyle
from sklearn_dsgas.objectives import GRAPH_PRETEXTS, Pretext
from sklearn_dsgas.parallel import parallel
from sklearn_dsgas.parameters import StrOptions

GRAPH_READOUTS = {"wide": ReadoutStyle.WIDE, "searched": ReadoutStyle.SEARCHED}
AUTO_GRAPHS, AUTO_SIZE = 8192, 3_000_000
"""``max_epochs="auto"`` trains on a random part with at most so many graphs, nodes plus edges."""
CHUNK_GRAPHS, CHUNK_SIZE = 4096, 500_000
"""`transform` holds at most so many graphs, nodes plus edges at a time."""


@dataclass(kw_only=True, repr=False, eq=False)
class DSGASTransformer(BaseTransformer):
    """Embed whole graphs with K architectures that are searched without labels.

    This is DSGAS (Zhang et al. 2023), with defaults that are tuned for accuracy;
    `paper_settings` gives the paper's. `X` is any collection of PyG ``Data`` objects,
    networkx graphs or adjacency matrices, or a `Graphs`.

    Parameters
    ----------
    k : int, default=4
        The number of factors, each with an architecture and a block of output columns.
    hidden_size : int or "auto", default="auto"
        The width of one factor's node states. Here and below, ``"auto"`` lets a space or an
        architecture that has values for it choose; otherwise it is 32.
    n_layers : int or "auto", default="auto"
        The number of message-passing layers; otherwise 3.
    space : {"dsgas", "autognn"} or SearchSpace, default="dsgas"
        The operations to choose among: the paper's, or `AutoGNNSpace`.
    search : str, DSGAS, Gumbel, Trials, Optuna sampler or Architecture, default="dsgas"
        ``"none"`` trains the weights and leaves the mixtures at their random start.
        ``"darts"`` trains the mixtures on the pretext loss, with no routing, and ``"gumbel"``
        does so on sampled architectures. ``"random"``, ``"evolution"``, ``"tpe"``,
        ``"graphnas"`` and ``"agnn"`` search by `Trials`. An `Architecture` is trained as it is.
    pretext : {"patterns", "graphcl"} or Pretext, default="patterns"
        The label-free task that trains the weights.
    readout : {"wide", "searched"}, default="wide"
        ``"wide"`` keeps the mean, sum and maximum of the input and of every layer,
        ``3 * (n_layers + 1) * hidden_size`` columns a factor, and lets each factor choose among
        the groups of features. ``"searched"`` is the paper's network: one input map, searched
        pooling and merging, and ``hidden_size`` columns a factor.
    features : {"enriched", "raw"}, default="enriched"
        ``"enriched"`` adds structural features to the nodes' own.
    max_epochs : int or "auto", default="auto"
        The number of passes over all graphs; 0 leaves the network untrained. ``"auto"`` is a
        fixed budget of work, spent on a random part of a large collection.
    batch_size : int, default=64
        The most graphs in a training step. Very large graphs get smaller batches.
    learning_rate : float or "auto", default="auto"
        Adam's, for the weights; otherwise 0.0005.
    callbacks : list of skorch callbacks, optional
        They can monitor ``train_loss`` and ``search_loss``.
    device : str or torch.device, default="auto"
        ``"auto"`` takes a CUDA GPU where there is one. The fitted model is kept on the CPU.
    cuda_graphs : bool, default=False
        Pad batches to a few shapes and replay the steps as CUDA graphs. The padding is tested
        on CPU; the replay has never run on a GPU.
    memory : str or joblib.Memory, optional
        Caches each search under the graphs' content and the parameters that affect it. With
        ``random_state=None``, the first search is reused.
    n_jobs : int, optional
        The number of trials, and of chunks in `transform`, that joblib runs at once.
    random_state : int, RandomState or None, default=None
        An int gives the same model on every run on one CPU setup.
    verbose : int, default=0
        Above zero, show a progress bar.

    Attributes
    ----------
    architecture_ : Architecture
        Each factor's heaviest options; print it for a table. The embeddings use the mixtures.
    mixture_ : dict of str to ndarray of shape (k, n_options)
        The weights of Eq. 4 in each slot.
    options_ : dict of str to tuple of str
        The names of the columns of `mixture_`.
    history_ : list of dict
        For each epoch, its losses, its ``mixture`` and its duration ``dur``.
    trials_ : dict of str to list
        One row a trial, for ``pandas.DataFrame``: its ``score``, ``rank_score``, ``fit_time``,
        ``error``, ``architecture`` as JSON, and parameters. Empty without `Trials`.
    n_iter_ : int
        The number of epochs that ran.

    Examples
    --------
    >>> import networkx as nx
    >>> graphs = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(3, 9)]
    >>> model = DSGASTransformer(k=2, max_epochs=2, random_state=0).fit(graphs)
    >>> model.transform([nx.path_graph(5)]).shape
    (1, 768)
    """

    _level = "graphs"
    _model = GraphModel
    _defaults: ClassVar[dict[str, Any]] = {
        "hidden_size": 32,
        "n_layers": 3,
        "learning_rate": 5e-4,
        "max_epochs": "auto",
    }
    _pretexts = GRAPH_PRETEXTS
    _readouts = GRAPH_READOUTS
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseTransformer._parameter_constraints,
        "pretext": [StrOptions(set(GRAPH_PRETEXTS)), Pretext],
        "readout": [StrOptions(set(GRAPH_READOUTS))],
    }

    def _samples(self, X: Any) -> Graphs:
        return Graphs(X)

    def _store(self, samples: Graphs, device: torch.device) -> GraphStore:
        return GraphStore(self.encoder_.transform(samples.packed), device)

    def _read(self, X: Any) -> Packed:
        return read(X)

    def _prepare(
        self, graphs: Packed, rng: np.random.Generator, device: torch.device
    ) -> tuple[Encoder, GraphStore, GraphStore]:
        encoder = Encoder.fit(graphs, structural=self.features == "enriched")
        if self.max_epochs in ("auto", 0):
            order = rng.permutation(len(graphs))[:AUTO_GRAPHS]
            enough = max(split_by_size(graphs.sizes[order], AUTO_SIZE)[0].stop, self.batch_size)
            graphs = graphs.take(np.sort(order[:enough]))
        encoded = encoder.transform(graphs)
        whole, parts = GraphStore(encoded, device), cropped(encoded, rng)
        return encoder, whole if parts is encoded else GraphStore(parts, device), whole

    def _apply(self, X: Any, output: str, onto: np.ndarray | None = None) -> np.ndarray:
        model, device = self._model_on_device()
        jobs = (delayed(_run)(self.encoder_, model, device, output, *c) for c in _chunks(X))
        rows, notes = np.empty((0, 0), np.float32), Notes()
        for part, own in parallel(self.n_jobs, prefer="threads")(jobs):
            part, notes = part if onto is None else part @ onto, notes + own
            # Growing in place, because joining the parts at the end would double the memory.
            rows.resize((len(rows) + len(part), part.shape[1]), refcheck=False)
            rows[-len(part) :] = part
        notes.warn()
        return rows


def _chunks(X: Any) -> Iterator[tuple[int, Packed]]:
    """Yield bounded runs of graphs, each with the position of its first."""
    start = 0
    for graphs in read_chunks(X, CHUNK_GRAPHS):
        runs = split_by_size(graphs.sizes, CHUNK_SIZE, CHUNK_GRAPHS)
        for run in runs:
            part = graphs.take(np.arange(run.start, run.stop)) if len(runs) > 1 else graphs
            yield start + run.start, part
        start += len(graphs)


def _run(
    encoder: Encoder, model: Model, device: torch.device, output: str, start: int, graphs: Packed
) -> tuple[np.ndarray, Notes]:
    with starting_at(start):
        encoded = encoder.transform(graphs)
        store = GraphStore(encoded, device)
        rows = getattr(model, output)(store).numpy(force=True)
        if not (finite := np.isfinite(rows).all(axis=1)).all():
            cause = "overflows the network: its degrees or weights are far above those in fit."
            raise GraphError(finite.argmin(), cause)
    return rows, encoded.notes
