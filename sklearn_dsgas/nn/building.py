"""From a blueprint to modules."""

from collections.abc import Callable
from itertools import combinations

from sklearn_dsgas.features import Content
from sklearn_dsgas.nn.autognn import AutoGNNLayer
from sklearn_dsgas.nn.blueprint import Blueprint, ReadoutStyle
from sklearn_dsgas.nn.factor_layer import FactorLayer
from sklearn_dsgas.nn.input_map import HopMixture, InputMap
from sklearn_dsgas.nn.layer import Layer, SharedLayer, UserLayers
from sklearn_dsgas.nn.readout import LastLayer, PooledReadout, Readout, SearchedReadout, WideReadout
from sklearn_dsgas.nn.residual import ChosenInput, ResidualLayer
from sklearn_dsgas.spaces import Kind, LayerStyle
from sklearn_dsgas.spaces.supervised import SHARED

_LAYERS: dict[LayerStyle, Callable[[Blueprint, int, UserLayers], Layer]] = {
    LayerStyle.SHARED: SharedLayer,
    LayerStyle.PER_FACTOR: FactorLayer,
    LayerStyle.AUTOGNN: AutoGNNLayer,
    LayerStyle.RESIDUAL: ResidualLayer,
}
_READOUTS: dict[ReadoutStyle, type[Readout]] = {
    ReadoutStyle.WIDE: WideReadout,
    ReadoutStyle.SEARCHED: SearchedReadout,
    ReadoutStyle.POOLED: PooledReadout,
    ReadoutStyle.NODES: LastLayer,
    ReadoutStyle.SHARED_NODES: LastLayer,
}


def build_input(blueprint: Blueprint) -> InputMap:
    """Return the map from features to the first states."""
    if blueprint.layers is LayerStyle.RESIDUAL:
        return ChosenInput(blueprint)
    return (HopMixture if blueprint.layout.holding(Content.HOPS) else InputMap)(blueprint)


def build_layers(blueprint: Blueprint, user_layers: UserLayers) -> list[Layer]:
    """Return the message-passing layers."""
    depths = range(1, blueprint.slots.n_layers + 1)
    layers = [_LAYERS[blueprint.layers](blueprint, depth, user_layers) for depth in depths]
    if blueprint.slots.get(Kind.WEIGHTS) == (SHARED,):
        for earlier, later in combinations([x for x in layers if isinstance(x, ResidualLayer)], 2):
            later.share(earlier)
    return layers


def build_readout(blueprint: Blueprint) -> Readout:
    """Return the map from all layers' states to embeddings."""
    return _READOUTS[blueprint.readout](blueprint)
