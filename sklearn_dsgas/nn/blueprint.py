"""All that decides a network's shape and its outputs, but for its weights."""

from dataclasses import dataclass, field
from enum import StrEnum

from sklearn_dsgas.features import Layout
from sklearn_dsgas.spaces import Kind, LayerStyle, Slots


class ReadoutStyle(StrEnum):
    """How node states become a sample's embedding."""

    WIDE = "wide"
    """Graphs: every layer, pooled, and counts."""
    SEARCHED = "searched"
    """Graphs: the paper's mixtures of poolings and mergings."""
    POOLED = "pooled"
    """Graphs: the last layer, pooled; for training on labels."""
    NODES = "nodes"
    """Nodes: the last layer."""
    SHARED_NODES = "shared_nodes"
    """Nodes: the last layer of the paper's network, whose factors share their input."""

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The kinds of slot that the readout adds to the layers' own."""
        if self is ReadoutStyle.SEARCHED:
            return Kind.POOLING, Kind.MERGING
        if self is ReadoutStyle.WIDE:
            return Kind.INPUT, Kind.POOLING, Kind.COUNTS
        return (Kind.INPUT,) if self.has_own_inputs else ()

    @property
    def has_own_inputs(self) -> bool:
        """Whether each factor maps the features itself; else they differ in operations alone."""
        return self in (ReadoutStyle.WIDE, ReadoutStyle.NODES)


@dataclass(frozen=True)
class Constants:
    """Numbers in the forward pass. A saved model keeps its own, whatever the defaults become.

    Attributes
    ----------
    norm_eps, output_eps : float
        Added to the variances of a layer's channels, and of the embedding's.
    graph_norm_eps : float
        The same within one graph or node. It is far above the usual value, or a graph of equal
        nodes would have its rounding errors blown up.
    root_floor : float
        Keeps the slope of the wide readout's square root finite at zero.
    sort_nodes : int
        How many nodes sort pooling keeps.
    n_groups, group_share : int, float
        The groups of DiffGroupNorm, and the weight of their sum.
    code_width : int
        The width of an architecture's encoding in the router.
    """

    norm_eps: float = 1e-5
    output_eps: float = 1e-3
    graph_norm_eps: float = 1e-2
    root_floor: float = 1e-2
    sort_nodes: int = 5
    n_groups: int = 4
    group_share: float = 0.01
    code_width: int = 16


@dataclass(frozen=True)
class Blueprint:
    """What a `SuperNetwork` is built from.

    Attributes
    ----------
    slots : Slots
    k, hidden_size : int
        The number of factors, and the width of one factor's node states.
    layout : Layout
    layers : LayerStyle
    readout : ReadoutStyle
    own_layers : tuple of str
        The aggregations that are the user's code.
    poolings, counts : tuple of str
        Each factor's choices in the wide readout, which are made before the network is built.
        Without any, it pools in all three ways.
    separates : bool
        Whether each block starts with its factor's score, and is rid of the others'.
    factor_size : int or None
        The width of a block; by default that of the embedding.
    constants : Constants
    """

    slots: Slots
    k: int
    hidden_size: int
    layout: Layout
    layers: LayerStyle
    readout: ReadoutStyle
    own_layers: tuple[str, ...] = ()
    poolings: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()
    separates: bool = False
    factor_size: int | None = None
    constants: Constants = field(default_factory=Constants)
