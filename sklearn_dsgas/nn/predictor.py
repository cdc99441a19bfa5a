"""A network with the dense layers that turn its embeddings into outputs."""

from torch import Tensor, nn

from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.blueprint import Blueprint, ReadoutStyle
from sklearn_dsgas.nn.network import SuperNetwork


class Predictor(nn.Module):
    """Called on a `Batch`, it returns its samples' outputs, of shape (n_samples, n_outputs).

    Parameters
    ----------
    blueprint : Blueprint
    n_outputs : int
    """

    def __init__(self, blueprint: Blueprint, n_outputs: int) -> None:
        super().__init__()
        self.network, d = SuperNetwork(blueprint), blueprint.hidden_size
        self.hidden = nn.Sequential()
        if blueprint.readout is ReadoutStyle.POOLED:
            self.hidden.extend([nn.Linear(self.network.readout.width, d), nn.ReLU()])
        self.last = nn.Linear(d, n_outputs)

    def forward(self, batch: Batch) -> Tensor:
        """Predict the batch's samples."""
        return self.outputs(self.network(batch)[:, batch.samples], batch)

    def outputs(self, z: Tensor, batch: Batch) -> Tensor:
        """Return the outputs for a batch's embeddings, of shape (1, n_samples, width)."""
        return self.last(self.hidden(z.squeeze(0)))
