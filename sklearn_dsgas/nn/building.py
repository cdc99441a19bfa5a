"""From a blueprint to modules."""

from collections.abc import Callable

from sklearn_dsgas.features import Content
from sklearn_dsgas.nn.autognn import AutoGNNLayer
from sklearn_dsgas.nn.blueprint import Blueprint, ReadoutStyle
from sklearn_dsgas.nn.factor_layer import FactorLayer
from sklearn_dsgas.nn.input_map import HopMixture, InputMap
from sklearn_dsgas.nn.layer import Layer, SharedLayer, UserLayers
from sklearn_dsgas.nn.readout import LastLayer, Readout, SearchedReadout, WideReadout
from sklearn_dsgas.spaces import LayerStyle

_LAYERS: dict[LayerStyle, Callable[[Blueprint, int, UserLayers], Layer]] = {
    LayerStyle.SHARED: SharedLayer,
    LayerStyle.PER_FACTOR: FactorLayer,
    LayerStyle.AUTOGNN: AutoGNNLayer,
}
_READOUTS: dict[ReadoutStyle, type[Readout]] = {
    ReadoutStyle.WIDE: WideReadout,
    ReadoutStyle.SEARCHED: SearchedReadout,
    ReadoutStyle.NODES: LastLayer,
    ReadoutStyle.SHARED_NODES: LastLayer,
}


def build_input(blueprint: Blueprint) -> InputMap:
    """Return the map from features to the first states."""
    return (HopMixture if blueprint.layout.holding(Content.HOPS) else InputMap)(blueprint)


def build_layer(blueprint: Blueprint, depth: int, user_layers: UserLayers) -> Layer:
    """Return a message-passing layer, counted from 1."""
    return _LAYERS[blueprint.layers](blueprint, depth, user_layers)


def build_readout(blueprint: Blueprint) -> Readout:
    """Return the map from all layers' states to embeddings."""
    return _READOUTS[blueprint.readout](blueprint)
