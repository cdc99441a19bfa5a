"""
An operation of your own
========================

Any layer that is built from two widths and takes ``(x, edge_index)`` can join the pool.
Here a search by trials chooses among two of the paper's operations and two more.
"""

from torch import nn
from torch_geometric.nn import SimpleConv, TAGConv

from sklearn_dsgas import DSGASTransformer, SearchSpace, Trials
from sklearn_dsgas.datasets import make_factor_graphs
from sklearn_dsgas.plotting import ArchitectureDisplay, TrialsDisplay


class Difference(nn.Module):
    """How a node differs from the mean of its neighbours."""

    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.mean, self.out = SimpleConv("mean"), nn.Linear(in_channels, out_channels)

    def forward(self, x, edge_index):
        return self.out(x - self.mean(x, edge_index))


space = SearchSpace(aggregations=["gcn", "gin"], layers={"tag": TAGConv, "difference": Difference})
search = Trials(sampler="evolution", n_trials=12, round_size=3)
model = DSGASTransformer(
    k=2, hidden_size=16, space=space, search=search, max_epochs=3, random_state=0
)
model.fit(make_factor_graphs(150, random_state=0).data)
display = ArchitectureDisplay.from_estimator(model)

# %%
display = TrialsDisplay.from_estimator(model)
