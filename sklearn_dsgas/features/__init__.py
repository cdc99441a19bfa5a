"""Encoders: what `fit` learns about the input, to turn it into the network's features."""

from sklearn_dsgas.features.encoding import Encoder
from sklearn_dsgas.features.factors import Factors
from sklearn_dsgas.features.finding import (
    FeatureEncoder,
    as_given,
    encode_nodes,
    find_factors,
    without_factors,
)
from sklearn_dsgas.features.layout import Content, Encoded, Group, Layout
from sklearn_dsgas.features.node_encoding import NodeEncoder

__all__ = [
    "Content",
    "Encoded",
    "Encoder",
    "Factors",
    "FeatureEncoder",
    "Group",
    "Layout",
    "NodeEncoder",
    "as_given",
    "encode_nodes",
    "find_factors",
    "without_factors",
]
