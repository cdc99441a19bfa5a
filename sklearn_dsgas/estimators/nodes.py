"""The transformer whose samples are the nodes of one graph."""

from dataclasses import dataclass
from typing import ClassVar

from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from sklearn_dsgas.estimators.base import BaseTransformer
from sklearn_dsgas.features.reweighting import Reweighted
from sklearn_dsgas.graphs import NodesLike, as_nodes
from sklearn_dsgas.levels import NodeLevel
from sklearn_dsgas.objectives import Pretext, pretexts_for
from sklearn_dsgas.parameters import Constraints, Options, StrOptions


@dataclass(kw_only=True, repr=False, eq=False)
class DSGASNodeTransformer(BaseTransformer):
    """Embed the nodes of a graph with K architectures that are searched without labels.

    `X` is a `Nodes`, or a bare PyG ``Data``, networkx graph or adjacency matrix. The search
    sees the features and edges of the whole graph, whichever of its nodes `X` holds. A fitted
    model embeds new nodes, and, unless it has `position`, other graphs with the same features.

    Parameters
    ----------
    k : int, default=3
    factor_size : int or "auto", default="auto"
        As in `DSGASTransformer`.
    hidden_size, n_layers, learning_rate, space, search
        As in `DSGASTransformer`, with 64, 2 and 0.005 where nothing else gives a value. Nodes also
        have ``search="gasso"``, which learns `edge_weights`; they don't have ``space="pas"``.
    pretext : {"neighbours", "lagraph"} or Pretext, default="neighbours"
        The label-free task that trains the weights.
    readout : {"wide", "searched"}, default="wide"
        ``"searched"`` is the paper's: the last layer's ``hidden_size`` columns for each
        factor. ``"wide"`` finds the factors in the data, and sets each one's score and its smoothed
        features, up to 256 columns, before them.
    features : {"enriched", "raw"}, default="enriched"
        ``"enriched"`` reduces the features and averages them over no, one or many hops, among
        which each factor chooses. Nodes with no features get structural ones.
    position : bool or "auto", default="auto"
        Whether where a node lies in the fitted graph is an input too, which shows communities.
        The model then embeds only that graph and what grows from it. ``"auto"`` gives position
        to nodes with no features.
    max_epochs : int or "auto", default="auto"
        The number of passes over all nodes; 0 leaves the network untrained. ``"auto"`` is a
        small budget of steps, of which only those that lower a held-out loss are kept.
    batch_size : int, default=1024
        A step trains on the subgraph that short random walks from so many nodes visit: the
        whole graph, if it has no more nodes.
    callbacks, device, memory, random_state, verbose
        As in `DSGASTransformer`. All slices of one graph share an entry in `memory`.
    n_jobs : int, optional
        The number of trials that joblib runs at once.
    cuda_graphs : False or "auto", default="auto"
        Both are off: sampled subgraphs have no static shapes to replay.

    Attributes
    ----------
    architecture_, mixture_, options_, history_, trials_, n_iter_
        As in `DSGASTransformer`.

    See Also
    --------
    DSGASTransformer : Embeds whole graphs.
    DSGASClassifier : Learns from labels too.

    References
    ----------
    Zhang, Wang, Zhang, Shen, Shen and Zhu, "Unsupervised Graph Neural Architecture Search with
    Disentangled Self-supervision", NeurIPS 2023.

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
    position: bool | str = "auto"

    level = NodeLevel()
    _parameter_constraints: ClassVar[Constraints] = {
        **BaseTransformer._parameter_constraints,
        "pretext": [StrOptions(set(pretexts_for(level.name))), Pretext],
        "readout": [StrOptions(set(level.readouts))],
        "cuda_graphs": [Options(bool, {False}), StrOptions({"auto"})],
        "position": ["boolean", StrOptions({"auto"})],
    }

    def edge_weights(self, X: NodesLike) -> sparse.csr_array:
        """Return how much each edge counts, as ``search="gasso"`` learnt it.

        Parameters
        ----------
        X : Nodes or graph
            As in `fit`; its edges need not have been seen there.

        Returns
        -------
        csr_array of shape (n_nodes, n_nodes)
            At ``[source, target]``, a number from 0 to 2 that multiplies the edge's given weight.
            Rows and columns are the nodes of `X`, in its order.
        """
        check_is_fitted(self)
        encoder, nodes = self.model_.encoder, as_nodes(X)
        if not isinstance(encoder, Reweighted):
            raise ValueError("This model learnt no weights for edges. Fit it with search='gasso'.")
        encoded, shape = encoder.encoder.transform(nodes.whole), (len(nodes.all()),) * 2
        weights = sparse.csr_array((encoder.trust(encoded), encoded.graphs.global_edges()), shape)
        return weights[nodes.positions][:, nodes.positions]

    def _position(self) -> bool | None:
        position = None if self.position == "auto" else bool(self.position)
        if position and self.features == "raw":
            raise ValueError("position=True needs features='enriched'.")
        return position
