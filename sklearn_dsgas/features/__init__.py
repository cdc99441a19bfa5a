"""Encoders: what `fit` learns about the input, to turn it into the network's features."""

from sklearn_dsgas.features.encoding import Encoder
from sklearn_dsgas.features.layout import Content, Encoded, Group, Layout
from sklearn_dsgas.features.node_encoding import NodeEncoder

FeatureEncoder = Encoder | NodeEncoder
"""Has a `layout`, and a `transform` from `Packed` to `Encoded`."""

__all__ = ["Content", "Encoded", "Encoder", "FeatureEncoder", "Group", "Layout", "NodeEncoder"]
