"""Each loss against a transcription of its equation, and each step's reach."""

import math
from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from torch.nn.functional import cosine_similarity, normalize
from torch.testing import assert_close
from torch_geometric.data import Data

from sklearn_dsgas import AutoGNNSpace, GraphCL, LaGraph, Neighbours, Nodes, Patterns
from sklearn_dsgas.evaluation import mean_factor_similarity
from sklearn_dsgas.features import NodeEncoder
from sklearn_dsgas.levels import NodeStore
from sklearn_dsgas.nn import Router, Seeded, SuperNetwork
from sklearn_dsgas.objectives.contrast import contrast_loss
from sklearn_dsgas.objectives.counts import cell_counts, subtree_counts
from sklearn_dsgas.objectives.graphcl import info_nce
from sklearn_dsgas.objectives.redundancy import redundancy
from sklearn_dsgas.objectives.ridge import ridge_losses
from sklearn_dsgas.objectives.routing import imbalance, routed_loss
from sklearn_dsgas.objectives.views import draw_view
from sklearn_dsgas.search.augmentations import AUGMENTATIONS, Augmenter
from sklearn_dsgas.training import Schedule, train
from tests.helpers import (
    communities,
    generator,
    make_blueprint,
    make_network,
    make_phases,
    make_store,
    random_graphs,
    whole,
)

K, N, WIDTH = 3, 5, 4


@pytest.fixture
def pair():
    return torch.randn(2, K, N, WIDTH, dtype=torch.float64, generator=generator())


def phi(a, b, temperature=1.0):
    return math.exp(cosine_similarity(a, b, dim=0).item() / temperature)


def test_factor_inference_is_eq_6_and_7(pair):
    with Seeded(generator()):
        router, alpha = Router(K, WIDTH, 7, 16).double(), torch.rand(K, 7).double()
    expected = torch.zeros(N, K).double()
    for i in range(N):
        for j in range(K):
            joint = torch.cat(
                [normalize(v, dim=0) for v in (pair[0, j, i], router.encode(alpha[j]))]
            )
            scores = torch.tensor([phi(joint, c) for c in router.prototypes], dtype=torch.float64)
            expected[i] += scores / scores.sum() / K
    assert_close(router(pair[0], {"a": alpha[:, :3], "b": alpha[:, 3:]}), expected)


def test_routed_graphcl_is_eq_8_and_9(pair):
    first, second = pair
    proba = first[..., 0].T.softmax(1)
    expected = 0
    for i in range(N):
        for k in range(K):
            scores = [phi(first[k, i], second[k, j], 0.2) for j in range(N)]
            expected -= proba[i, k] * math.log(scores[i] / sum(scores)) / N
    assert_close(routed_loss(info_nce(first, second, 0.2), proba), expected)


def test_contrast_is_eq_10_to_12(pair):
    z, augmented = pair
    expected = 0
    for i in range(N):
        scores = np.array([[phi(a, b, 0.2) for b in augmented[:, i]] for a in z[:, i]])
        expected -= math.log(sum(scores[k, k] / scores[k].sum() / K for k in range(K))) / N
    assert contrast_loss(z, augmented, 0.2).item() == pytest.approx(expected)


def test_imbalance_is_the_divergence_from_equal_shares():
    proba = torch.tensor([[0.9, 0.1], [0.7, 0.3]])
    assert imbalance(proba).item() == pytest.approx(math.log(0.5 / 0.8) / 2 + math.log(2.5) / 2)


@pytest.mark.parametrize("n", [3, 30])
def test_redundancy_is_the_mean_cka(n):
    z = torch.randn(K, n, WIDTH, dtype=torch.float64, generator=generator())
    z -= z.mean(1, keepdim=True)
    expected = mean_factor_similarity(z.transpose(0, 1).flatten(1).numpy(), K)
    assert redundancy(z).item() == pytest.approx(expected)


def test_ridge_losses_add_up_to_the_ridge_objective(pair):
    z, targets = pair[0], pair[1, 0]
    kernel = targets @ targets.T
    for x, losses in zip(normalize(z, dim=-1), ridge_losses(z, kernel, 0.3).T, strict=True):
        best = torch.linalg.solve(x.T @ x + 0.3 * torch.eye(WIDTH).double(), x.T @ targets)
        assert_close(losses.sum(), (x @ best - targets).square().sum() + 0.3 * best.square().sum())


@pytest.mark.filterwarnings("ignore:The hashes produced")
def test_subtree_counts_estimate_the_weisfeiler_lehman_kernel():
    graphs, counts = [], []
    for seed in range(8):
        graph = nx.random_labeled_tree(12, seed=seed)
        labels = np.random.default_rng(seed).integers(2, size=12)
        nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
        hashes = nx.weisfeiler_lehman_subgraph_hashes(
            graph, node_attr="label", iterations=2, include_initial_labels=True
        )
        counts.append(Counter(pair for row in hashes.values() for pair in enumerate(row)))
        graphs.append(graph)
    expected = [[sum((a[key] * b[key]) ** 0.5 for key in a) / 36 for a in counts] for b in counts]
    batch, rng = whole(make_store(graphs)), generator()
    sketches = torch.stack([subtree_counts(batch, 2, rng) for _ in range(30)])
    np.testing.assert_allclose((sketches @ sketches.mT).mean(0), expected, atol=0.02)


def test_cell_counts_follow_the_features_that_a_factor_sees():
    graphs = [nx.cycle_graph(8), nx.cycle_graph(8), nx.complete_graph(8)]
    for graph, value in zip(graphs, (0.0, 5.0, 0.0), strict=True):
        nx.set_node_attributes(graph, value, "x")
    batch = whole(make_store(graphs, structural=True))
    inputs, shares = [*batch.inputs.values()], torch.eye(3).double()[:2]
    by_attributes, by_structure = cell_counts(batch, inputs, shares, 2, generator())
    assert_close(by_attributes[0], by_attributes[2])
    assert_close(by_structure[0], by_structure[1])
    assert by_attributes[0] @ by_attributes[1] < 0.3
    assert by_structure[0] @ by_structure[2] < 0.3


def test_each_view_removes_its_own_share():
    grid = nx.grid_2d_graph(5, 5)
    batch = whole(make_store([grid] * 200))

    def kept(name):
        view = draw_view(batch, [name], 0.1, generator())
        return [view.present.mean(), view.weight.sum() / batch.weight.sum(), view.visible.mean()]

    assert kept("drop_nodes") == pytest.approx([0.9, 0.81, 1], abs=0.02)
    assert kept("drop_edges") == pytest.approx([1, 0.9, 1], abs=0.02)
    assert kept("mask_features") == pytest.approx([1, 1, 0.9], abs=0.02)
    part = draw_view(batch, ["subgraph"], 0.5, generator()).present.view(200, 25)
    assert part.mean().item() == pytest.approx(0.5, abs=0.06)
    assert all(
        nx.is_connected(grid.subgraph(n for n, p in zip(grid, row, strict=True) if p))
        for row in part
    )


@pytest.mark.parametrize("kind", AUGMENTATIONS)
def test_each_augmentation_follows_its_own_strength_alone(kind):
    batch = whole(make_store(random_graphs(8, 0)))
    network = make_network(batch)
    strong, off = np.array([2, 0.5, 0.5]), np.array([1.0, 0, 0])
    own = np.array(AUGMENTATIONS) == kind

    def change(strengths):
        z = Augmenter((kind,), *strengths, generator())(network, batch)
        return (z - network(batch)).abs().max()

    assert change(np.where(own, strong, off)) > 0.01
    assert change(np.where(own, off, strong)) < 1e-6


def test_composition_applies_one_augmentation_at_a_time():
    batch = whole(make_store(random_graphs(4, 0)))
    network = make_network(batch)
    augmented = Augmenter(AUGMENTATIONS, 1.0, 0.0, 0.5, generator())
    changed = [not torch.allclose(augmented(network, batch), network(batch)) for _ in range(60)]
    assert 10 <= sum(changed) <= 30


@pytest.mark.parametrize("objective", ["contrast", "pretext"])
@pytest.mark.parametrize("phase", [0, 1])
def test_each_step_changes_only_its_own_parameters(phase, objective):
    store = make_store(random_graphs(8, 0))
    module, phases, rng = make_phases(store, GraphCL(), objective)
    before = {name: p.clone() for name, p in module.named_parameters()}
    train(module, [phases[phase]], store, Schedule(store.sizes, 8, 1, 0, rng))
    changed = {name for name, p in module.named_parameters() if not p.equal(before[name])}
    assert changed == {name for name in before if ("logits" in name) == (phase == 1)}


@pytest.mark.parametrize("pretext", [GraphCL(), Patterns()], ids=repr)
def test_no_step_waits_for_the_device(pretext):
    # Tensors on the meta device have no values, so anything that reads one back raises.
    store = make_store([*random_graphs(8, 0), Data(x=torch.ones(1, 3))], device="meta")
    _, phases, _ = make_phases(store, pretext)
    index = np.arange(9)
    for phase in phases:
        loss = phase.loss(
            store.gather(torch.tensor(index, device="meta"), store.shape(index).padded())
        )
        loss.backward()
        assert loss.is_meta


@pytest.mark.parametrize("pretext", [Neighbours(), LaGraph()], ids=repr)
def test_nor_does_a_step_on_nodes_in_the_surveys_space(pretext):
    packed = Nodes(communities()[0]).whole
    encoded = NodeEncoder.fit(packed, np.random.default_rng(0)).transform(packed)
    with Seeded(generator()):
        blueprint = make_blueprint(encoded.layout, 2, "nodes", 4, AutoGNNSpace(), n_layers=1)
        network = SuperNetwork(blueprint).to("meta")
        head = pretext.make_head(network).to("meta")
    batch = replace(whole(NodeStore(encoded, torch.device("meta"))), generator=generator())
    with network.sampled(1.0, generator()):
        pretext.losses(network, head, batch, generator())[1].sum().backward()
    assert network.logits["dropout_1"].grad.is_meta
