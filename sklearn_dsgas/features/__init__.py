"""Encoders: what `fit` learns about the input, to turn it into the network's features."""

from sklearn_dsgas.features.encoding import Encoded, Encoder
from sklearn_dsgas.features.propagation import NodeEncoder

__all__ = ["Encoded", "Encoder", "NodeEncoder"]
