"""Graphs with several types of node."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score
from torch_geometric.data import HeteroData
from torch_geometric.transforms import ToUndirected

from sklearn_dsgas import DSGASClassifier, DSGASNodeTransformer, DSGASRegressor, Nodes, load, save
from sklearn_dsgas.features import typed_encoding
from tests.helpers import QUICK, assert_same_rows, communities

FIELDS = np.arange(240) % 3
FAST = {"max_epochs": 0, "random_state": 0}


def library(telling="author", seed=0, features=True):
    """Return papers whose field shows in one relation alone, and faintly in their features."""
    rng, data, papers = np.random.default_rng(seed), HeteroData(), np.arange(240).repeat(3)
    for other in ("author", "tag"):
        fields = FIELDS[papers] if other == telling else rng.integers(3, size=720)
        ends = np.unique([papers, 3 * rng.integers(10, size=720) + fields], axis=1)
        data["paper", "has", other].edge_index = torch.tensor(ends)
    if features:
        data["paper"].x = torch.tensor(np.eye(3, 5)[FIELDS] + rng.normal(size=(240, 5))).float()
    return data


def tables(data, shared_ids=False):
    """Return the edge and the node table of a `library`."""
    name = (lambda kind, i: i) if shared_ids else "{}{}".format
    edges = [
        (name(a, i), name(b, j), relation, a, b)
        for (a, relation, b), store in data.edge_items()
        for i, j in store.edge_index.T.tolist()
    ]
    edges = pd.DataFrame(
        edges, columns=["source", "target", "relation", "source_type", "target_type"]
    )
    sizes = {"paper": 240, "author": 30, "tag": 30}
    nodes = [(name(kind, i), kind) for kind, n in sizes.items() for i in range(n)]
    nodes = pd.DataFrame(nodes, columns=["node", "type"]).join(
        pd.DataFrame(data["paper"].x).add_prefix("w")
    )
    return edges if shared_ids else edges.iloc[:, :3], nodes


def accuracy(rows):
    return cross_val_score(RidgeClassifier(), rows, FIELDS).mean()


PAPERS = Nodes(library(), node_type="paper")
WORDS = [f"w{i}" for i in range(5)]


@pytest.fixture(scope="module")
def model():
    return DSGASNodeTransformer(random_state=0).fit(PAPERS)


@pytest.mark.parametrize(("telling", "other"), [("author", "tag"), ("tag", "author")])
def test_the_search_follows_the_relation_that_tells(telling, other):
    leading = []
    for seed in (2, 1, 0):
        nodes = Nodes(library(telling, seed), node_type="paper")
        fitted = DSGASNodeTransformer(random_state=seed).fit(nodes)
        leading += fitted.architecture_.choices["input"][:2]  # Three fields make two factors.
    # A relation goes to one factor at most, and "far" and "all" hold it too.
    assert leading.count(f"paper-has-{telling}") >= 2
    assert f"paper-has-{other}" not in leading
    assert f"along paper-has-{telling}" in str(fitted.describe_factors())
    assert accuracy(fitted.transform(nodes)) > 0.95 > 0.75 > accuracy(library(telling)["paper"].x)


def test_a_relations_input_equals_dense_walks():
    data = library()
    data["author"].x = torch.rand(30, 2, generator=torch.Generator().manual_seed(0))
    data["author", "at", "school"].edge_index = torch.tensor([[*range(30)], [0, 1, 2] * 10])
    graph = Nodes(data, node_type="paper").whole
    encoder = typed_encoding.TypedEncoder.fit(graph, np.random.default_rng(0))
    inputs, (papers, authors) = encoder.transform(graph).inputs, np.split(np.arange(3, 10), [5])
    has, at = np.zeros((240, 30)), np.eye(3)[np.arange(30) % 3]
    has[tuple(data["paper", "author"].edge_index)] = 1
    up, down, on, back = (m / m.sum(1, keepdims=True) for m in (has.T, has, at.T, at))
    theirs = encoder.encoders["author"]
    theirs = theirs.own(theirs.encoder.transform(graph.surroundings.others["author"]))[:, :-1]
    for name, columns, expected in [
        ("paper-has-author", papers, down @ up @ inputs["own"][:, papers]),
        ("paper-has-author", authors, down @ theirs),
        ("author-at-school", papers, down @ back @ on @ up @ inputs["own"][:, papers]),
    ]:
        found = inputs[name][:, columns]
        assert_same_rows(*(x / np.linalg.norm(x, axis=1, keepdims=True) for x in (found, expected)))


def test_relations_count_in_both_directions(model):
    expected, turned = model.transform(PAPERS), library()
    turned["author", "has", "paper"].edge_index = turned["paper", "author"].edge_index.flip(0)
    del turned["paper", "has", "author"]
    named = library()
    named["author", "wrote", "paper"].edge_index = named["paper", "author"].edge_index.flip(0)
    assert len(Nodes(named, node_type="paper").whole.surroundings.relations) == 2
    for data in (ToUndirected()(library()), turned):
        assert_same_rows(model.transform(Nodes(data, node_type="paper")), expected)


@pytest.mark.parametrize("shared_ids", [False, True])
def test_tables_give_the_rows_of_hetero_data(model, shared_ids):
    edges, nodes = (t.sample(frac=1, random_state=0) for t in tables(library(), shared_ids))
    found = Nodes.from_tables(edges, nodes, node_type="paper", node_attributes=WORDS)
    ids = range(240) if shared_ids else [f"paper{i}" for i in range(240)]
    assert_same_rows(model.transform(found.loc[ids]), model.transform(PAPERS))
    if shared_ids:
        refitted = DSGASNodeTransformer(random_state=0).fit(found)
        assert_same_rows(refitted.transform(found.loc[ids]), model.transform(PAPERS))


def test_with_no_features_there_is_position():
    edges = tables(library(), shared_ids=True)[0]
    nodes = Nodes.from_tables(edges, node_type="paper")
    fitted = DSGASNodeTransformer(**FAST).fit(nodes)
    assert accuracy(fitted.transform(nodes)) > 0.95
    other = Nodes(library(seed=1, features=False), node_type="paper")
    with pytest.raises(ValueError, match="position=False"):
        fitted.transform(other)
    assert len(fitted.set_params(position=False).fit(nodes).transform(other)) == 240


def test_another_types_features_reach_the_samples_and_carry_over():
    def authors_tell(seed):
        data = library(seed=seed, features=False)
        data["author"].x = torch.eye(3).repeat(10, 1)
        return Nodes(data, node_type="paper")

    fitted = DSGASClassifier(max_epochs=2, random_state=0).fit(authors_tell(0), FIELDS)
    assert fitted.score(authors_tell(1), FIELDS) > 0.95


def test_the_regressor_takes_typed_nodes_and_is_saved(tmp_path):
    y = np.where(np.arange(240) < 120, FIELDS * 2.0, np.nan)
    fitted = DSGASRegressor(max_epochs=3, random_state=0).fit(PAPERS, y)
    assert r2_score(FIELDS[120:] * 2.0, fitted.predict(PAPERS[120:])) > 0.8
    save(fitted, tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict(PAPERS), fitted.predict(PAPERS))


def test_edges_within_a_type_carry_messages():
    (graph, y), data = communities(), HeteroData()
    data["user"].x = graph.x
    data["user", "follows.v2", "user"].edge_index = graph.edge_index[
        :, graph.edge_index[0] < graph.edge_index[1]
    ]
    nodes = Nodes(data, node_type="user")
    assert nodes.whole.edges.shape == graph.edge_index.shape
    fitted = DSGASClassifier(max_epochs=2, random_state=0).fit(nodes[::2], y[::2])
    assert fitted.score(nodes[1::2], y[1::2]) > 0.9
    assert_same_rows(
        fitted.transformer_.to_module()(nodes).detach(), fitted.transformer_.transform(nodes)
    )


def test_only_the_largest_relations_are_inputs(monkeypatch):
    monkeypatch.setattr(typed_encoding, "MAX_FOLLOWED", 2)
    data = library()
    data["paper", "cites", "paper"].edge_index = torch.tensor([[0], [1]])
    options = DSGASNodeTransformer(**QUICK).fit(Nodes(data, node_type="paper")).options_["input"]
    assert options == ("own", "paper-has-author", "paper-has-tag", "far", "all")


def changed(key, **values):
    data = library()
    for name, value in values.items():
        data[key][name] = torch.as_tensor(value)
    return data


@pytest.mark.parametrize(
    ("data", "node_type", "message"),
    [
        (library(), None, r"\['author', 'paper', 'tag'\]"),
        (library(), "papers", "got 'papers'"),
        (changed("tag", x=np.ones((5, 2))), "paper", "'tag'.* have 240 and 5 nodes"),
        (changed("tag", x=np.full((30, 2), np.nan)), "paper", "type 'tag' has NaN.* node 0"),
        (
            changed(("tag", "is", "tag"), edge_index=[[0], [1]], edge_weight=[-1.0]),
            "paper",
            "'is'.* -1 at edge 0",
        ),
        (
            changed(("tag", "is", "tag"), edge_index=[[0], [1]], edge_weight=[1, 2]),
            "paper",
            "2 weights",
        ),
    ],
)
def test_bad_hetero_data_is_named(data, node_type, message):
    with pytest.raises(ValueError, match=message):
        Nodes(data, node_type=node_type)


def test_bad_tables_are_named_by_row():
    def read(edges, nodes, names=WORDS):
        return Nodes.from_tables(edges, nodes, node_type="paper", node_attributes=names)

    edges, nodes = tables(library(), shared_ids=True)
    with pytest.raises(ValueError, match=r"Row 240 of the node table.*source_type"):
        read(edges.iloc[:, :3], nodes)
    with pytest.raises(ValueError, match=r"Row 241 of the node table .*'w0'"):
        read(edges, nodes.assign(w0=nodes.w0.mask(nodes.index == 240, 1.0)))
    with pytest.raises(ValueError, match=r"Row \d+ of the edge table has target=0"):
        read(edges, nodes.drop(240))
    with pytest.raises(ValueError, match="'w9'"):
        read(edges, nodes, ["w9"])
    with pytest.raises(ValueError, match=r"Row 1000 of the edge table has weight=nan"):
        read(edges.assign(weight=np.where(edges.index == 1000, np.nan, 2.0)), nodes)


def test_a_model_needs_its_types_and_relations(model):
    fewer, more = library(), changed(("tag", "is", "tag"), edge_index=[[0], [1]])
    del fewer["paper", "has", "tag"]
    for other, message in [
        (Nodes(fewer, node_type="paper"), "lacks the relations.*'tag'"),
        (Nodes(library(), node_type="tag"), "node_type='paper'"),
        (communities()[0], "node_type='paper'"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.transform(other)
    with pytest.warns(UserWarning, match="tag-is-tag"):
        assert_same_rows(model.transform(Nodes(more, node_type="paper")), model.transform(PAPERS))
    with pytest.raises(ValueError, match="typed graph"):
        DSGASNodeTransformer(features="raw").fit(PAPERS)
