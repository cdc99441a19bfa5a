"""GASSO (Qin et al. 2021): learn how much each edge counts, beside the weights and mixtures."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import ClassVar, Self

import numpy as np
import torch
from sklearn.utils.extmath import randomized_svd
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.features.descriptors import thinned
from sklearn_dsgas.features.reweighting import Reweighted, trust
from sklearn_dsgas.levels import NodeStore, TrainingData
from sklearn_dsgas.nn import Batch, project
from sklearn_dsgas.parameters import Constraints, Interval
from sklearn_dsgas.search.darts import DARTS
from sklearn_dsgas.search.evidence import Choices
from sklearn_dsgas.search.gradient import Run
from sklearn_dsgas.search.labelled import LabelledProblem
from sklearn_dsgas.search.problem import Problem, Result, TrialTable
from sklearn_dsgas.spaces import Architecture
from sklearn_dsgas.training import Phase

RANK = 64
"""An edge is judged by its ends' features in so many principal directions."""


class EdgeTrust(nn.Module):
    """The part of `Reweighted` that is trained. At first every edge counts as given."""

    basis: Tensor
    centre: Tensor

    def __init__(self, basis: np.ndarray, centre: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("basis", torch.tensor(basis, dtype=torch.float32))
        self.register_buffer("centre", torch.tensor(centre, dtype=torch.float32))
        self.slope, self.shift = (nn.Parameter(torch.zeros(n)) for n in (len(centre), 1))

    @classmethod
    def of(cls, store: NodeStore, seed: int) -> Self:
        """Find the directions."""
        x = thinned(store.encoded.inputs[store.layout.nearest.name])
        basis = randomized_svd(x, min(RANK, *x.shape), random_state=seed)[2].T
        return cls(basis, (x @ basis).mean(axis=0))

    def forward(self, batch: Batch) -> Tensor:
        """Return each edge's multiplier, of shape (n_edges,)."""
        codes = project(batch.inputs[batch.layout.nearest.name], self.basis[None])[0] - self.centre
        return trust(codes, batch.source, batch.target, self.slope, self.shift)

    @torch.no_grad()
    def applied(self, batch: Batch) -> Batch:
        """Return the batch with its edges reweighted."""
        return replace(batch, weight=batch.weight * self(batch))


@dataclass(kw_only=True, repr=False, eq=False)
class GASSO(DARTS):
    r"""DARTS with a third step, which weakens edges whose ends the network places far apart.

    It minimises :math:`\lambda g_{ij} (d_{ij} / \bar{d} - 1) + (g_{ij} - 1)^2` over the edges,
    where d is the squared distance between the ends' embeddings and g multiplies the edge's
    weight. The original keeps one g an edge. Here g is a function of the ends' features, so edges
    that `fit` never saw get one too. It is for nodes.

    Parameters
    ----------
    smoothness : float, default=2.0
        :math:`\lambda`; 0 leaves the edges as they are.
    edge_learning_rate : float, default=0.2
        Adam's, for the third step.
    routing, decorrelation, learning_rate, batch_share, equal_scales, start
        As in `DARTS`.

    See Also
    --------
    DSGASNodeTransformer.edge_weights : Returns what was learnt.

    References
    ----------
    Qin, Wang, Zhang and Zhu, "Graph Differentiable Architecture Search with Structure Learning",
    NeurIPS 2021.
    """

    smoothness: float = 2.0
    edge_learning_rate: float = 0.2

    _parameter_constraints: ClassVar[Constraints] = {
        **DARTS._parameter_constraints,
        "smoothness": [Interval(Real, 0, None, closed="left")],
        "edge_learning_rate": [Interval(Real, 0, None, closed="neither")],
    }

    def run(self, problem: Problem) -> Result:
        """Train the weights, the mixtures and the edges' weights."""
        if problem.level.name != "nodes":
            raise ValueError("GASSO weighs the edges of one graph; use it on nodes, not graphs.")
        return super().run(problem)

    def choose_with_labels(self, problem: LabelledProblem) -> tuple[Architecture, TrialTable]:
        """Refuse: the edges' weights are learnt in pretraining."""
        raise ValueError(
            "GASSO learns the edges' weights without labels. To train on those weights, pass "
            "transformer=DSGASNodeTransformer(search='gasso') and search='darts'."
        )

    def _start(self, problem: Problem, fixed: Architecture | None, choices: Choices) -> Run:
        run, store = super()._start(problem, fixed, choices), problem.data.store
        assert isinstance(store, NodeStore)
        run.module["edges"] = EdgeTrust.of(store, problem.seed).to(store.device)
        return run

    def phases(self, run: Run) -> list[Phase]:
        """Return the three steps that alternate on each batch."""
        edges = _edges(run)

        def reweighted(phase: Phase, batch: Batch) -> Tensor:
            return phase.loss(edges.applied(batch))

        def structure(batch: Batch) -> Tensor:
            with torch.no_grad():
                z = F.normalize(run.model.network(edges.applied(batch)), dim=2)
                distance = (z[:, batch.source] - z[:, batch.target]).square().sum((0, 2))
            share, g = batch.weight / (batch.weight.sum() + 1e-12), edges(batch)
            mean = share @ distance
            excess = (distance - mean) / (mean + 1e-6)
            return share @ (self.smoothness * g * excess + (g - 1).square())

        phases = [replace(phase, loss=partial(reweighted, phase)) for phase in super().phases(run)]
        return [*phases, Phase("edge", structure, [*edges.parameters()], self.edge_learning_rate)]

    def final_data(self, data: TrainingData, run: Run) -> TrainingData:
        """Make the edges' weights part of the encoder, so that they apply to any graph."""
        assert isinstance(data.store, NodeStore)
        assert not isinstance(data.encoder, Reweighted)
        learnt = {name: x.numpy(force=True) for name, x in _edges(run).state_dict().items()}
        encoder = Reweighted(data.encoder, **learnt)
        store = NodeStore(encoder.reweigh(data.store.encoded), data.store.device, data.store.roots)
        return replace(data, encoder=encoder, store=store, whole=store)


def _edges(run: Run) -> EdgeTrust:
    edges = run.module["edges"]
    assert isinstance(edges, EdgeTrust)
    return edges
