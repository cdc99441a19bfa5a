"""The operations of `AutoGNNSpace`."""

from sklearn_dsgas.nn.autognn.stage import AutoGNNLayer, DenseLayers

__all__ = ["AutoGNNLayer", "DenseLayers"]
