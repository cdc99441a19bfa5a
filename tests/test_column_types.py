"""Each column is typed and scaled by what it holds, once, in fit."""

from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from torch_geometric.data import Data

from sklearn_dsgas import Graphs, Nodes
from sklearn_dsgas.features import Encoder
from sklearn_dsgas.graphs.matrices import dense
from tests.helpers import assert_same_rows, graph_model, node_model, path_with

MASSES = [4.1, 4.25, 9.5, 7.0, 0.5, 3.75]
STANDARD = ((MASSES - np.mean(MASSES)) / np.std(MASSES))[:, None]


def encoded(fitted, given=None):
    fitted, given = (
        X.whole if isinstance(X, Nodes) else Graphs(X).packed for X in (fitted, given or fitted)
    )
    return dense(Encoder.fit(fitted, False).transform(given).inputs["attributes"])


def table_with(values):
    nodes = pd.DataFrame({"graph": 0, "node": range(len(values)), "feature": values})
    return pd.DataFrame({"graph": [0], "source": 0, "target": 1}), nodes


@pytest.mark.parametrize("spell", [str, lambda x: Decimal(str(x)), lambda x: f" {x:e}"])
def test_spelt_numbers_are_numbers(spell):
    values = [*map(spell, MASSES)]
    assert_same_rows(encoded([path_with(values)]), STANDARD)
    assert_same_rows(encoded(Graphs.from_tables(*table_with(values))), STANDARD)
    assert_same_rows(encoded(Nodes(nx.path_graph(6), pd.Series(values))), STANDARD)
    weighted = nx.Graph([(0, 1, {"weight": spell(10.5)})])
    assert Graphs([weighted]).packed.weights.tolist() == [10.5, 10.5]


def test_the_type_comes_from_fit_and_not_from_the_batch():
    assert_same_rows(encoded([path_with([*map(str, MASSES)])], [path_with(["7"])]), STANDARD[[3]])
    words = [path_with(["1", "2", "10", "X", "2"])]
    assert encoded(words, [path_with([10, 2])]).argmax(1).tolist() == [2, 1]


def test_whole_numbers_are_the_same_categories_as_text():
    codes = [10, 2, 2, 7]
    for values in (codes, [*map(str, codes)]):
        np.testing.assert_array_equal(encoded([path_with(values)]), np.eye(3)[[2, 0, 0, 1]])


def test_large_integer_codes_stay_apart():
    np.testing.assert_array_equal(encoded([path_with([2**60, 2**60 + 1])]), np.eye(2))


def test_a_user_can_say_that_numbers_are_categories():
    codes = ["3.1", "3.10", "3.1"]
    for graphs in (
        Graphs.from_networkx([path_with(codes)], categorical="feature"),
        Graphs.from_tables(*table_with(pd.Categorical(codes))),
        Nodes(nx.path_graph(3), pd.DataFrame({"code": pd.Categorical([0.5, 2.5, 0.5])})),
    ):
        np.testing.assert_array_equal(encoded(graphs), np.eye(2)[[0, 1, 0]])
    with pytest.raises(ValueError, match=r"categorical names \['code'\]"):
        Graphs.from_networkx([path_with(codes)], categorical="code")


@pytest.mark.parametrize("odd", ["", "NA", "4,1", "4.1 kg", "oops"])
@pytest.mark.parametrize("spell", [float, str])
def test_a_word_among_numbers_is_named(odd, spell):
    bad = nx.relabel_nodes(path_with([spell(1.5), spell(2.5), odd, spell(9.1)]), {2: "c"})
    message = f"Graph 1 has feature={odd!r}, which is not a number, at node 'c'"
    with pytest.raises(ValueError, match=message):
        graph_model().fit([path_with(MASSES), bad])
    with pytest.raises(ValueError, match=message):
        graph_model().fit([path_with(MASSES)]).transform([path_with(MASSES), bad])


@pytest.mark.parametrize(
    "values",
    [
        ["[0.5, 1.0]", "[2, 3]"],
        ["0.5 1.0"] * 2,
        [{"a": 1}] * 2,
        [pd.Timestamp(0)] * 2,
        ["4,1", "5,25"],
        ["4.1", "NA", "NA", "NA"],
        ["12", "?", "15"],
        ["5%", "7%"],
        [1.5, None],
    ],
)
def test_numbers_with_gaps_or_in_another_spelling_are_refused(values):
    with pytest.raises(ValueError, match=r"Graph 0 has .*feature.* at node [01]"):
        graph_model().fit([path_with(values)])


@pytest.mark.parametrize("dtype", [bool, "boolean", "Int64", int, "Float64", pd.SparseDtype(bool)])
def test_a_frame_of_features_is_read_column_by_column(dtype):
    flags = pd.Series([1, 0, 0, 1, 1, 0]).astype(dtype)
    frame = pd.DataFrame({"mass": MASSES, "flag": flags, "year": [1990, 2010] * 3})
    expected = np.c_[STANDARD, [1, 0, 0, 1, 1, 0], [-1, 1] * 3]
    assert_same_rows(encoded(Nodes(nx.path_graph(6), frame)), expected)
    with_text = frame.assign(kind=list("aabbab"))
    assert_same_rows(encoded(Nodes(nx.path_graph(6), with_text))[:, :3], expected)
    with pytest.raises(ValueError, match="NaN or no value in attribute 'mass' at node 2"):
        Nodes(nx.path_graph(6), with_text.replace({9.5: np.nan}))


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, lambda x: x.astype(int)])
@pytest.mark.parametrize("width", [127, 128, 500])
def test_a_year_beside_one_hot_columns_is_standardised(width, convert):
    one_hot, year = np.eye(width), 2000.0 + np.arange(width) % 7
    x = encoded(Nodes(nx.path_graph(width), convert(np.c_[one_hot, year])))
    assert_same_rows(x, np.c_[one_hot, (year - year.mean()) / year.std()])


def test_a_year_beside_one_hot_columns_reaches_the_rows():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    ring = torch.tensor([[0, 1, 2], [1, 2, 0]])
    xs = (np.c_[np.eye(128)[rng.integers(128, size=3)], rng.normal(2000 + 8 * c, 1, 3)] for c in y)
    rows = graph_model().fit_transform([Data(torch.tensor(x), ring) for x in xs])
    assert cross_val_score(SVC(), rows, y).mean() > 0.95


def test_a_new_code_in_a_column_of_zeros_and_ones_is_unseen():
    model = graph_model().fit([path_with([[6, 0], [7, 1], [8, 0]]), path_with([[6, 1], [6, 0]])])
    with pytest.warns(UserWarning, match=r"'feature\[1\]', 25%"):
        rows = model.transform([path_with([[6, 0], [7, code]]) for code in (0, 1, 2, 50)])
    assert_same_rows(rows[2], rows[3])
    assert abs(rows[:2] - rows[2]).max(1).min() > 0.01


def test_vocabularies_are_merged_across_classes_and_formats():
    def molecule(atoms, kind):
        graph = kind(path_with(list(atoms), "label"))
        nx.set_node_attributes(graph, {i: np.eye(200)[i] for i in graph}, "x")
        return graph

    graphs = [molecule("CCO", nx.Graph), molecule("NNS", nx.DiGraph)]
    for X in (graphs, [Graphs([graph]) for graph in graphs]):
        assert encoded(X)[:, -4:].argmax(1).tolist() == [0, 0, 2, 1, 1, 3]


def test_many_unseen_categories_get_one_warning(monkeypatch):
    monkeypatch.setattr("sklearn_dsgas.levels.graphs.CHUNK_GRAPHS", 4)
    model = graph_model().fit([path_with(list("CCNOCCC"))])
    with pytest.warns(UserWarning, match="node attribute 'feature', 14% of") as caught:
        model.transform([path_with(list("CCNXCCC"))] * 10)
    assert len(caught) == 1
    model.transform([path_with(list("CCNXCCC"))] + [path_with(list("CCNOCCC"))] * 9)
    with pytest.warns(UserWarning, match="14% of"):
        node_model().fit(path_with(list("CCNOCCC"))).transform(path_with(list("CCNXCCC")))


@pytest.mark.parametrize(
    ("known", "given"),
    [
        ([1.0, 2.0, "aromatic"], [1.0]),
        ([True, False, "?"], [True]),
        ([0.1, 0.2, 0.3], [np.float32(0.1)]),
    ],
)
def test_a_category_is_found_however_its_batch_spells_it(known, given):
    fitted = Graphs.from_networkx([path_with(known)], categorical="feature")
    np.testing.assert_array_equal(encoded(fitted, [path_with(given)]), encoded(fitted)[:1])


def test_rounding_is_not_standardised():
    x = np.float32([0.3, np.nextafter(np.float32(0.3), 1), 0.3])
    assert not encoded([path_with(x)], [path_with([0.30001])]).any()
