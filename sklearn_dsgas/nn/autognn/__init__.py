"""The operations of `AutoGNNSpace`."""

from sklearn_dsgas.nn.autognn.layer import AutoGNNLayer, DenseLayers

__all__ = ["AutoGNNLayer", "DenseLayers"]
