"""A fitted transformer as a part of a PyTorch program."""

from typing import TYPE_CHECKING, Self

from torch import Tensor, nn

from sklearn_dsgas.graphs import Nodes, is_graph, read
from sklearn_dsgas.graphs.formats.selection import Selection
from sklearn_dsgas.models.fitted import FittedModel

if TYPE_CHECKING:
    from torch_geometric.data import Batch, Data


class Embedder(nn.Module):
    """Takes a PyG ``Batch`` or ``Data``, and returns the rows that ``transform`` would.

    A typed graph is given as `Nodes`, and all nodes of their type get a row.

    Gradients reach the weights and the mixtures, but not the input, whose features are
    prepared on the CPU. The normalisation statistics stay frozen, also in ``train()``.

    Parameters
    ----------
    fitted : FittedModel
    """

    def __init__(self, fitted: FittedModel) -> None:
        super().__init__()
        self.level, self.encoder, self.model = fitted.level, fitted.encoder, fitted.module

    def forward(self, data: "Data | Batch | Nodes") -> Tensor:
        """Return one row for each graph or each node, of shape (n_samples, k * width)."""
        like = next(self.parameters())
        selection = Selection(nodes_are_samples=self.level.name == "nodes")
        graphs = (
            data.whole
            if isinstance(data, Nodes)
            else read([data] if is_graph(data) else data, selection)
        )
        encoded = self.encoder.transform(graphs)
        encoded.notes.warn()
        return self.model(self.level.one_batch(encoded, like.device, like.dtype))

    def train(self, mode: bool = True) -> Self:
        """Set the mode of this module alone."""
        self.training = mode
        return self
