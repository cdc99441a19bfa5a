"""All that describes nodes and edges is used or listed, and nothing else is used."""

import io
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.data import Batch, Data, InMemoryDataset
from torch_geometric.transforms import AddSelfLoops
from torch_geometric.utils import from_networkx

from sklearn_dsgas import Graphs, Nodes
from tests.helpers import assert_same_rows, graph_model, node_model, path_with, random_graphs

PATH = torch.tensor([[0, 1, 1, 2, 2, 3], [1, 0, 2, 1, 3, 2]])
TREES = [nx.random_labeled_tree(n, seed=n) for n in range(6, 14)]
KEYS = {
    "z": ([6, 6, 8, 1], [6, 8, 8, 1]),
    "node_type": ([0, 1, 2, 0], [2, 2, 1, 0]),
    "label": ([0, 1, 1, 0], [1, 1, 1, 0]),
    "feat": ([0.5, 1, 2, 3], [3, 0.5, 1, 2]),
    "edge_type": ([0, 0, 1, 1, 2, 2], [1, 1, 0, 0, 2, 2]),
    "weight": ([1.0, 1, 2, 2, 3, 3], [2.0, 2, 1, 1, 3, 3]),
    "pos": ([[0.0, 0], [1, 0], [3, 0], [6, 0]], [[0.0, 0], [2, 0], [3, 0], [6, 0]]),
}


def stored(graphs, kind=InMemoryDataset):
    dataset = kind()
    dataset._data, dataset.slices = dataset.collate(graphs)
    return dataset


@pytest.mark.parametrize("container", [list, Batch.from_data_list, stored])
@pytest.mark.parametrize("key", KEYS)
def test_pyg_keys_are_used(key, container):
    graphs = [Data(edge_index=PATH, num_nodes=4, **{key: torch.tensor(v)}) for v in KEYS[key]]
    first, second = graph_model().fit_transform(container(graphs))
    assert abs(first - second).max() > 0.1
    if key != "label":
        first, second = map(node_model().fit(graphs[0]).transform, graphs)
        assert abs(first - second).max() > 0.01


def test_pos_gives_lengths_whatever_the_frame():
    graphs = [Data(edge_index=PATH, pos=torch.tensor(pos)) for pos in KEYS["pos"]]
    model = graph_model().fit(graphs)
    turned = [Data(edge_index=PATH, pos=graph.pos.flip(1) + 5) for graph in graphs]
    assert_same_rows(model.transform(turned), model.transform(graphs))


def test_other_pyg_keys_are_listed_and_targets_are_not():
    extra = {"charge": torch.ones(4), "edge_time": torch.ones(6), "name": "g", "y": torch.ones(4)}
    links = {"edge_label": torch.ones(6), "edge_label_index": PATH, "train_mask": torch.ones(4)}
    message = r"node attributes \['charge'\] and the edge attributes \['edge_time'\]"
    with pytest.warns(UserWarning, match=message) as caught:
        packed = Graphs([Data(edge_index=PATH, num_nodes=4, **extra, **links)] * 2).packed
    assert (len(caught), packed.node_columns.width, packed.edge_columns.width) == (1, 0, 0)


def test_an_edge_label_stays_one_where_nodes_and_edges_are_as_many():
    def chain(labels):
        return nx.Graph([(i, i + 1, {"label": label}) for i, label in enumerate(labels)])

    model = graph_model().fit([from_networkx(chain(labels)) for labels in ("aab", "abb", "b")])
    with pytest.warns(UserWarning, match="fitted without it"):
        assert_same_rows(
            model.transform([from_networkx(chain("b"))]), model.transform([chain("b")])
        )


def test_a_batch_is_read_as_it_stands():
    graphs = random_graphs(6, 0)
    changed = [AddSelfLoops()(graph).update({"x": graph.x * 2}) for graph in graphs]
    batch, model = AddSelfLoops()(Batch.from_data_list(graphs)), graph_model().fit(graphs)
    batch.x = batch.x * 2
    assert_same_rows(model.transform(batch), model.transform(changed))
    assert_same_rows(model.to_module()(batch).detach(), model.transform(changed))
    bare = Batch.from_data_list([Data(edge_index=g.edge_index, num_nodes=len(g.x)) for g in graphs])
    assert_same_rows(model.transform(bare.update({"x": batch.x / 2})), model.transform(graphs))
    bare.edge_index = torch.tensor([[0], [len(batch.x) - 1]])
    with pytest.raises(ValueError, match="not within one of its graphs"):
        model.transform(bare)


def test_a_dataset_with_its_own_items():
    class Doubled(InMemoryDataset):
        def __getitem__(self, i):
            graph = super().__getitem__(i)
            return graph.update({"x": graph.x * 2})

    dataset = stored(random_graphs(6, 0), Doubled)
    assert Graphs(dataset).packed.digest() == Graphs([dataset[i] for i in range(6)]).packed.digest()


def round_trip(graph, name):
    getattr(nx, f"write_{name}")(graph, file := io.BytesIO())
    return getattr(nx, f"read_{name}")(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("spell", [float, str])
def test_coordinates_are_listed_as_unused(spell):
    drawn = TREES[0].copy()
    for node, (x, y) in nx.circular_layout(drawn).items():
        drawn.nodes[node].update(x=spell(x), y=spell(y))
    table = pd.DataFrame([{"node": node, **data} for node, data in drawn.nodes(data=True)])
    expected = node_model().fit_transform(TREES[0])
    for make in (lambda: drawn, lambda: Nodes.from_tables(nx.to_pandas_edgelist(drawn), table)):
        with pytest.warns(UserWarning, match=r"node attributes \['x', 'y'\]"):
            assert_same_rows(node_model().fit_transform(make()), expected)
    named = Nodes.from_networkx(drawn, node_attributes=["x"])
    assert node_model().fit(named).model_.encoder.encoder.nodes.width == 1


def test_x_beside_a_class_is_a_feature():
    graph = path_with([0.5, 1.5, 4.0], "x")
    nx.set_node_attributes(graph, 1, "y")
    with pytest.warns(UserWarning, match=r"node attributes \['y'\]"):
        assert graph_model().fit([graph]).model_.encoder.nodes.width == 1


@pytest.mark.parametrize("name", ["gexf", "pajek"])
@pytest.mark.parametrize("graphs", [TREES, [nx.path_graph(3), nx.cycle_graph(3)]])
def test_what_a_file_format_adds_changes_no_row(name, graphs):
    with pytest.warns(UserWarning, match="Not using"):
        rows = graph_model().fit_transform([round_trip(graph, name) for graph in graphs])
    assert_same_rows(rows, graph_model().fit_transform(graphs))


def test_names_are_used_where_the_user_asks():
    regions = [path_with(order, "label") for order in ("abcdef", "badcfe", "fabcde")]
    with pytest.warns(UserWarning, match="node attribute 'label': it holds names"):
        unnamed = graph_model().fit(regions)
    assert_same_rows(*unnamed.transform(regions[:2]))
    first, second, _ = graph_model().fit_transform(
        Graphs.from_networkx(regions, node_attributes="label")
    )
    assert abs(first - second).max() > 0.1


def test_names_on_edges_are_left_out_and_measurements_are_not():
    graphs, measured = [g.copy() for g in TREES], [g.copy() for g in TREES]
    for graph, other in zip(graphs, measured, strict=True):
        nx.set_edge_attributes(graph, {edge: str(edge) for edge in graph.edges}, "label")
        nx.set_node_attributes(other, {node: node + 0.5 for node in other}, "label")
    with pytest.warns(UserWarning, match="edge attribute 'label': it holds names"):
        assert_same_rows(graph_model().fit_transform(graphs), graph_model().fit_transform(TREES))
    assert graph_model().fit(measured).model_.encoder.nodes.width == 1


@pytest.mark.parametrize("convert", [nx.Graph, from_networkx])
@pytest.mark.parametrize("mark", [nx.set_node_attributes, nx.set_edge_attributes])
def test_a_graphs_class_on_its_parts_does_not_leak(mark, convert):
    graphs = [tree.copy() for tree in TREES]
    for i, graph in enumerate(graphs):
        mark(graph, i % 2, "label")
    with pytest.warns(UserWarning, match="may be the graph's class"):
        rows = graph_model().fit_transform([*map(convert, graphs)])
    assert_same_rows(rows, graph_model().fit_transform(TREES))


@pytest.mark.parametrize("wrap", [lambda g: Graphs([g]), from_networkx, nx.Graph])
@pytest.mark.parametrize("features", ["enriched", "raw"])
def test_the_nodes_classes_do_not_leak(wrap, features):
    model = node_model(features=features)
    with pytest.warns(UserWarning, match="'label'"):
        rows = model.fit_transform(wrap(path_with([0, 1, 1, 0, 1, 0], "label")))
    assert_same_rows(rows, model.fit_transform(nx.path_graph(6)))


def test_a_model_passes_over_what_it_was_fitted_without(graphs):
    model = graph_model().fit(graphs)
    typed = [graph.clone().update({"z": torch.arange(graph.num_nodes)}) for graph in graphs]
    with pytest.warns(UserWarning, match="node attribute 'z': the model was fitted without it"):
        assert_same_rows(model.transform(typed), model.transform(graphs))
    with pytest.raises(ValueError, match=r"has 3 columns \(x\) .* fitted with 4 columns \(x, z\)"):
        graph_model().fit(typed).transform(graphs)


def test_declared_defaults_fill_the_gaps():
    full, sparse = path_with(list("abab")), nx.path_graph(4)
    nx.set_edge_attributes(full, {(0, 1): 2.0, (1, 2): 1.0, (2, 3): 1.0}, "weight")
    model = graph_model().fit([full])
    nx.set_node_attributes(sparse, {1: "b", 3: "b"}, "feature")
    sparse.edges[0, 1]["weight"], sparse.graph["node_default"] = 2.0, {"feature": "a"}
    assert_same_rows(model.transform([round_trip(sparse, "graphml")]), model.transform([full]))
    sparse.graph["edge_default"] = {"weight": 7.0}
    assert sorted(Graphs([round_trip(sparse, "graphml")]).packed.weights) == [2, 2, 7, 7, 7, 7]
    with warnings.catch_warnings(action="ignore"), pytest.raises(ValueError, match="km=nan"):
        Graphs.from_networkx([full], weight="km")


def test_signs_are_a_feature_and_magnitudes_the_weights():
    matrices = [np.corrcoef(np.random.default_rng(i).normal(size=(6, 9))) for i in range(5)]
    model = graph_model().fit(matrices)
    signed, unsigned = model.transform([matrices[0], abs(matrices[0])])
    assert abs(signed - unsigned).max() > 0.1
    assert_same_rows(model.transform([abs(matrices[0])])[0], unsigned)
    assert_same_rows(model.transform([nx.from_numpy_array(matrices[0].round(12))])[0], signed)
    with pytest.raises(ValueError, match=r"Graph 1 has a weight of -.* no negative weights"):
        graph_model().fit(np.abs(matrices)).transform([abs(matrices[0]), matrices[0]])


def test_pyg_keys_that_lost_their_match_are_not_dropped_in_silence():
    graph = Data(edge_index=PATH, num_nodes=4, weight=torch.arange(1.0, 7))
    with pytest.raises(ValueError, match=r"Graph 1 has 4 nodes and 10 edges, but .* weight"):
        Graphs([graph, AddSelfLoops()(graph.clone())])
    with pytest.warns(UserWarning, match="Not using 'label'"):
        Graphs([AddSelfLoops()(Data(edge_index=PATH, num_nodes=4, label=torch.arange(6)))])
    with pytest.warns(UserWarning, match=r"node attributes \['pos', 'refractive_index'\]"):
        Graphs([Data(pos=torch.eye(3), refractive_index=torch.ones(3))])


def test_the_nodes_weights_never_become_the_edges():
    def path(n):
        return Data(edge_index=PATH[:, : 2 * n - 2], num_nodes=4, weight=torch.arange(1.0, 5))

    with warnings.catch_warnings(action="ignore"):
        model = graph_model().fit([path(3), path(4)])
        assert_same_rows(model.transform([path(3)]), model.transform([path(3), path(4)])[:1])


def test_a_position_stays_one_where_y_is_whole():
    graph = path_with([0.5, 1.5, 4.0], "x")
    with warnings.catch_warnings(action="ignore"):
        nx.set_node_attributes(graph, 0.5, "y")
        model = graph_model().fit([graph, nx.path_graph(2)])
        nx.set_node_attributes(graph, 0, "y")
        assert_same_rows(model.transform([graph]), model.transform([nx.path_graph(3)]))
