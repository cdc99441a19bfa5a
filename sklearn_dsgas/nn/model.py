"""All the modules that a fit leaves behind."""

from torch import Tensor, nn

from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.mixing import Mixture
from sklearn_dsgas.nn.network import SuperNetwork
from sklearn_dsgas.nn.output import Output
from sklearn_dsgas.nn.router import Router


class Model(nn.Module):
    """A network with its router and its output map. Called on a `Batch`, it returns rows.

    Parameters
    ----------
    network : SuperNetwork
    output : Output
    """

    def __init__(self, network: SuperNetwork, output: Output) -> None:
        super().__init__()
        n_options = sum(map(len, network.slots.values()))
        self.network, self.output = network, output
        self.router = Router(
            network.k, network.readout.width, n_options, network.blueprint.constants.code_width
        )

    def forward(self, batch: Batch) -> Tensor:
        """Return rows of shape (n_samples, k * width), with gradients."""
        return self.rows(self.network(batch), batch)

    def rows(self, z: Tensor, batch: Batch) -> Tensor:
        """Return the rows for a batch's embeddings, of shape (k, n_samples, width)."""
        return self.output(z, batch, self.network)

    def proba(self, z: Tensor, batch: Batch) -> Tensor:
        """Return p(k | G), of shape (n_samples, k), for a batch's embeddings."""
        proba = self.router(z, self.network.mixture())
        if batch.scores is None:
            return proba
        # The data's prior: a sample belongs to the factors along which it stands out.
        return (proba.log() + batch.scores.square()).softmax(1)

    def describe(self, mixture: Mixture | None = None) -> dict[str, object]:
        """Return a mixture, by default the network's, for an epoch's record."""
        mixture = mixture or self.network.mixture()
        return {"mixture": {slot: weights.tolist() for slot, weights in mixture.items()}}
