"""Where the paper's network for nodes starts: as a nearly linear map that keeps what varies."""

import numpy as np
import torch
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from torch import nn

from sklearn_dsgas.graphs import Matrix
from sklearn_dsgas.nn.aggregation import UserLayer
from sklearn_dsgas.nn.layer import SharedLayer
from sklearn_dsgas.nn.network import SuperNetwork

SHIFT = 2.0
"""So many deviations above ReLU's kink, the states nearly all pass."""
SIZE = 3.0
"""Of the input map. Calibration undoes it, so it only sets how fast the map learns."""


@torch.no_grad()
def start_from_data(network: SuperNetwork, inputs: dict[str, Matrix], seed: int) -> None:
    """Set the input maps to principal directions, and the layers' maps to the identity.

    Random maps lose much of what wide features hold, and LaGraph takes long to win it back.
    """
    for name in sorted(inputs.keys() & network.input.maps.keys()):
        x, weight = inputs[name], network.input.maps[name]
        rarity = 1 + np.log((1 + x.shape[0]) / (1 + (x != 0).sum(axis=0)))
        rank, d = min(*x.shape, weight.shape[2]), weight.shape[2]
        _, sizes, axes = randomized_svd(normalize(x * rarity), rank, random_state=seed)
        # The first direction of counts is their mean, and must not outweigh the rest.
        sizes = (sizes / (sizes[:2].min() + 1e-9)).clip(max=1) ** 0.5
        # A rotation spreads each direction over all channels, which ReLU then clips evenly.
        rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(d, d)))[0][:rank]
        weight.copy_(torch.tensor(SIZE * rarity[:, None] * axes.T * sizes @ rotation))
    for layer in (layer for layer in network.layers if isinstance(layer, SharedLayer)):
        nn.init.constant_(layer.norm.get_parameter("bias"), SHIFT)
        operations = layer.layer.operations.values()
        for operation in (o for o in operations if not isinstance(o, UserLayer)):
            for linear in (m for m in operation.children() if isinstance(m, nn.Linear)):
                nn.init.eye_(linear.weight)
                if linear.bias is not None:
                    linear.bias.zero_()
