"""Pairs of nodes as rows."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import cosine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from sklearn_dsgas import DSGASNodeTransformer, link_features
from tests.helpers import QUICK

GRAPH = nx.Graph(nx.les_miserables_graph().edges)
GRAPH.add_node("nobody")
PAIRS = sorted(map(sorted, nx.non_edges(GRAPH)))[::40]


@pytest.fixture(scope="module")
def model():
    return DSGASNodeTransformer(**QUICK).fit(GRAPH)


def test_the_columns_equal_networkx_and_scipy(model):
    blocks = dict(zip(GRAPH, model.transform(GRAPH).reshape(len(GRAPH), 2, -1), strict=True))
    expected = [
        [
            *(1 - cosine(a, b) for a, b in zip(blocks[u], blocks[v], strict=True)),
            *np.log1p([*sorted([GRAPH.degree[u], GRAPH.degree[v]]), common]),
            "nobody" in (u, v),
        ]
        for u, v, common in nx.adamic_adar_index(GRAPH, PAIRS)
    ]
    for pairs in (PAIRS, pd.DataFrame(PAIRS), np.array(PAIRS)[:, ::-1], iter(PAIRS)):
        np.testing.assert_allclose(link_features(model, GRAPH, pairs), expected, atol=1e-5)


def test_a_pair_that_is_an_edge_is_refused(model):
    pairs = [*PAIRS, ("Myriel", "Napoleon")]
    with pytest.raises(ValueError, match=r"1 pairs are edges.*Myriel"):
        link_features(model, GRAPH, pairs)
    assert len(link_features(model, GRAPH, pairs, allow_edges=True)) == len(pairs)


@pytest.mark.parametrize("pairs", [[], torch.zeros(2, 5), ["Myriel", "Javert"]])
def test_other_shapes_are_refused(model, pairs):
    with pytest.raises(ValueError, match="n_pairs, 2"):
        link_features(model, GRAPH, pairs)


@pytest.mark.parametrize(
    ("graph", "least", "most"),
    [(nx.connected_caveman_graph(30, 8), 0.95, 1), (nx.gnm_random_graph(240, 840, 0), 0.35, 0.62)],
)
def test_hidden_links_are_found_where_there_is_structure_and_only_there(graph, least, most):
    rng = np.random.default_rng(0)
    hidden, absent = (rng.permutation(sorted(p))[:120] for p in (graph.edges, nx.non_edges(graph)))
    known = nx.restricted_view(graph, [], [*map(tuple, hidden)])
    rows = link_features(DSGASNodeTransformer(**QUICK).fit(known), known, np.r_[hidden, absent])
    auc = cross_val_score(LogisticRegression(), rows, np.arange(240) < 120, scoring="roc_auc")
    assert least < auc.mean() <= most
