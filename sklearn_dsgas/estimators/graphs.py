"""The transformer whose samples are graphs."""

from dataclasses import dataclass
from typing import ClassVar

from sklearn_dsgas.estimators.base import BaseTransformer
from sklearn_dsgas.levels import GraphLevel
from sklearn_dsgas.objectives import Pretext, pretexts_for
from sklearn_dsgas.parameters import Constraints, StrOptions


@dataclass(kw_only=True, repr=False, eq=False)
class DSGASTransformer(BaseTransformer):
    """Embed whole graphs with K architectures that are searched without labels.

    It finds k factors in the data, chooses an architecture for each, and trains them by DSGAS
    (Zhang et al. 2023); `paper_settings` gives the paper's own method. `X` is any collection of PyG
    ``Data`` objects, networkx graphs or adjacency matrices, or a `Graphs`.

    Parameters
    ----------
    k : int, default=4
        The number of factors, each with an architecture and a block of output columns.
    factor_size : int or "auto", default="auto"
        The width of a block. ``"auto"`` is the readout's; a smaller one keeps the factor's score
        and the block's leading directions.
    hidden_size : int or "auto", default="auto"
        The width of one factor's node states. ``"auto"`` takes the value that the space or the
        architecture gives, and 32 where they give none.
    n_layers : int or "auto", default="auto"
        The number of message-passing layers; ``"auto"`` is as above, with a default of 3.
    space : {"dsgas", "autognn", "pas"} or SearchSpace, default="dsgas"
        The operations to choose among: the paper's, `AutoGNNSpace` or `PASSpace`.
    search : str, Searcher, Optuna sampler or Architecture, default="dsgas"
        ``"dsgas"`` lets the data choose; see `DSGAS`. ``"none"`` draws the architectures at random.
        ``"darts"`` trains mixtures of operations on the pretext loss, and ``"gumbel"`` does so on
        sampled ones. ``"random"``, ``"evolution"``, ``"tpe"``, ``"graphnas"`` and ``"agnn"``
        search by `Trials`. An `Architecture` is trained as it is.
    pretext : {"patterns", "graphcl"} or Pretext, default="patterns"
        The label-free task that trains the weights.
    readout : {"wide", "searched"}, default="wide"
        With ``"wide"``, each factor chooses its input, pools every layer, and counts subtrees or
        pairs of nodes: ``3 * (n_layers + 1) * hidden_size`` columns. ``"searched"`` is the paper's
        network, whose factors are not found in the data: one input map, mixtures of poolings and
        mergings, and ``hidden_size`` columns a factor.
    features : {"enriched", "raw"}, default="enriched"
        ``"enriched"`` adds structural features to the nodes' own.
    max_epochs : int or "auto", default="auto"
        The number of passes over all graphs; 0 leaves the network untrained. ``"auto"`` is a
        small budget of steps, of which only those that lower a held-out loss are kept.
    batch_size : int, default=64
        The most graphs in a training step. Very large graphs get smaller batches.
    learning_rate : float or "auto", default="auto"
        Adam's learning rate for the weights; ``"auto"`` is as above, with a default of 0.0005.
    callbacks : list of skorch callbacks, optional
        They can monitor ``train_loss`` and ``search_loss``.
    device : str or torch.device, default="auto"
        ``"auto"`` takes a CUDA GPU where there is one. The fitted model is kept on the CPU.
    cuda_graphs : bool or "auto", default="auto"
        Pad batches to a few shapes and replay the steps as CUDA graphs. ``"auto"`` does so on a
        GPU, for a training of 20 steps or more, in the main thread and without `callbacks`.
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
        Each factor's choices, and how clear they were; print it for a table.
    mixture_ : dict of str to ndarray of shape (k, n_options)
        The weights of Eq. 4 in each slot: zeros and ones, unless the search leaves mixtures.
    options_ : dict of str to tuple of str
        The names of the columns of `mixture_`.
    history_ : list of dict
        For each epoch, its losses, its ``mixture`` and its duration ``dur``.
    trials_ : dict of str to list
        One row a trial, for ``pandas.DataFrame``: its ``score``, ``rank_score``, ``fit_time``,
        ``error``, ``architecture`` as JSON, and parameters. Empty without `Trials`.
    n_iter_ : int
        The number of epochs that ran.

    See Also
    --------
    DSGASNodeTransformer : Embeds the nodes of one graph.
    DSGASClassifier : Learns from labels too.

    References
    ----------
    Zhang, Wang, Zhang, Shen, Shen and Zhu, "Unsupervised Graph Neural Architecture Search with
    Disentangled Self-supervision", NeurIPS 2023.

    Examples
    --------
    >>> import networkx as nx
    >>> graphs = [make(n) for make in (nx.cycle_graph, nx.star_graph) for n in range(3, 9)]
    >>> model = DSGASTransformer(k=2, max_epochs=2, random_state=0).fit(graphs)
    >>> model.transform([nx.path_graph(5)]).shape
    (1, 768)
    """

    level = GraphLevel()
    _parameter_constraints: ClassVar[Constraints] = {
        **BaseTransformer._parameter_constraints,
        "pretext": [StrOptions(set(pretexts_for(level.name))), Pretext],
        "readout": [StrOptions(set(level.readouts))],
    }
