"""Loaders, on files as people save them, and downloads from a local server."""

import pickle
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import networkx as nx
import numpy as np
import pytest
from sklearn.datasets import load_digits
from torch_geometric.io import read_npz, read_planetoid_data
from torch_geometric.utils import to_networkx

from sklearn_dsgas import Graphs
from sklearn_dsgas.datasets import (
    fetch,
    fetch_graphs,
    fetch_nodes,
    load_digit_graphs,
    make_factor_graphs,
    node_files,
    read_tu,
    tu,
)

FILES = {
    "A": "1,2\n2,1\n3,4\n4,3\n4,5\n5,4\n",
    "graph_indicator": "1\n1\n2\n2\n2\n3\n",
    "graph_labels": "1\n-1\n1\n",
    "node_labels": "-3\n7\n7\n0\n-3\n0\n",
    "node_attributes": "0.5,1\n1.5,2\n2.5,3\n3.5,4\n4.5,5\n5.5,6\n",
}


def write(folder, change=str, **replaced):
    folder.mkdir(exist_ok=True)
    for part, text in (FILES | replaced).items():
        (folder / f"TOY_{part}.txt").write_bytes(change(text).encode())
    return folder


def zipped(path, prefix="TOY/"):
    with zipfile.ZipFile(path, "w") as archive:
        for part, text in FILES.items():
            archive.writestr(f"{prefix}TOY_{part}.txt", text)
    return path


def test_read_tu(tmp_path):
    bunch = read_tu(write(tmp_path))
    assert (bunch.target.tolist(), bunch.target_names.tolist()) == ([1, 0, 1], [-1, 1])
    first, second, last = bunch.data.to_pyg()
    assert (first.x.tolist(), last.num_nodes, last.num_edges) == ([[-3], [7]], 1, 0)
    assert sorted(second.edge_index.T.tolist()) == [[0, 1], [1, 0], [1, 2], [2, 1]]
    assert read_tu(tmp_path, node_attributes=True).data.to_pyg()[2].x.tolist() == [[0, 5.5, 6]]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: "\n" + text.replace("\n", "\n \n"),
        lambda text: text.replace(",", " , "),
        str.rstrip,
    ],
    ids=["CRLF", "BOM", "blank lines", "spaces", "no last newline"],
)
def test_saved_variants_read_like_the_clean_file(tmp_path, change):
    clean = read_tu(zipped(tmp_path / "TOY.zip"), node_attributes=True)
    other = read_tu(write(tmp_path / "other", change, A=FILES["A"] * 2), node_attributes=True)
    assert other.data.packed.digest() == clean.data.packed.digest()
    assert other.target.tolist() == clean.target.tolist()


@pytest.mark.parametrize(
    ("part", "text", "cause"),
    [
        ("A", FILES["A"][:-4], "cut short"),
        ("A", FILES["A"][:-2], "can't be read"),
        ("A", "1,3\n", "joins two graphs"),
        ("A", "1,99\n", "the nodes are 1 to 6"),
        ("node_labels", "1\n2\n", "has 2 rows"),
        ("graph_labels", "1\n", "has 1 rows"),
        ("A", "1, 2\n#N/A, 1\n", "#N/A"),
        ("graph_indicator", "1\n1\n3\n3\n3\n3\n", "gives graph 2 no nodes"),
    ],
)
def test_an_inconsistent_file_is_named(tmp_path, part, text, cause):
    with pytest.raises(ValueError, match=f"TOY_{part}.txt .*{cause}"):
        read_tu(write(tmp_path, **{part: text}))


def test_a_cut_between_two_graphs_is_seen_in_the_other_files(tmp_path):
    with pytest.raises(ValueError, match=r"TOY_A.txt .* TOY_edge_labels.txt has 6; it is cut"):
        read_tu(write(tmp_path / "labelled", A="1,2\n2,1\n", edge_labels="0\n" * 6))
    (tmp_path / "TWO_graph_indicator.txt").write_text("".join(f"{1 + i // 2}\n" for i in range(40)))
    (tmp_path / "TWO_A.txt").write_text("1,2\n2,1\n")
    (tmp_path / "labelled" / "TOY_A.txt").unlink()
    with pytest.raises(ValueError, match=r"TWO_A.txt .* no edges for the last 19 graphs"):
        read_tu(tmp_path)


def test_regression_targets(tmp_path):
    write(tmp_path, graph_attributes="0.5\n-1\n2\n")
    bunch = read_tu(tmp_path)
    assert (bunch.target.tolist(), bunch.graph_attributes.tolist()) == ([1, 0, 1], [0.5, -1, 2])
    (tmp_path / "TOY_graph_labels.txt").unlink()
    assert read_tu(tmp_path, return_X_y=True)[1].tolist() == [0.5, -1, 2]


def test_an_archive_writes_nothing_and_has_a_size_limit(tmp_path, monkeypatch):
    (tmp_path / "inner").mkdir()
    path = zipped(tmp_path / "inner" / "TOY.zip", prefix="../")
    assert len(read_tu(path).data) == 3
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]
    monkeypatch.setattr(tu, "MAX_ARCHIVE_BYTES", 10)
    with pytest.raises(ValueError, match="the limit is 10"):
        read_tu(path)


@pytest.fixture
def served(tmp_path, monkeypatch):
    folder = tmp_path / "served"
    folder.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(fetch, "TU_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield folder
    server.shutdown()
    server.server_close()


def test_a_download_is_kept_for_the_next_call(served, tmp_path):
    zipped(served / "TOY.zip")
    assert len(fetch_graphs("TOY", data_home=tmp_path).data) == 3
    (served / "TOY.zip").unlink()
    assert len(fetch_graphs("TOY", data_home=tmp_path).data) == 3


@pytest.mark.parametrize("name", ["CUT", "ABSENT"])
def test_a_failed_download_leaves_nothing(served, tmp_path, name):
    (served / "CUT.zip").write_bytes(zipped(tmp_path / "TOY.zip").read_bytes()[:-40])
    with pytest.raises(OSError, match="Nothing was kept"):
        fetch_graphs(name, data_home=tmp_path)
    assert not list((tmp_path / "tu").iterdir())


def test_a_planetoid_file_can_hold_nothing_but_arrays(tmp_path):
    (tmp_path / "ind.cora.x").write_bytes(pickle.dumps(print))
    with pytest.raises(ValueError, match=r"ind\.cora\.x can't be read: it holds a builtins\.print"):
        node_files.read_part(tmp_path / "ind.cora.x")


def test_digit_graphs_are_the_inked_pixels():
    graphs, digits = load_digit_graphs(return_X_y=True)
    images = load_digits()
    np.testing.assert_array_equal(digits, images.target)
    [graph] = graphs[-1].to_pyg()
    pixels = {i: (int(row), int(column)) for i, (_, row, column) in enumerate(graph.x)}
    inked = nx.grid_2d_graph(8, 8).subgraph(map(tuple, np.argwhere(images.images[-1])))
    ours = nx.relabel_nodes(to_networkx(graph, to_undirected=True), pixels)
    assert nx.utils.edges_equal(ours.edges, inked.edges)


def test_planted_factors_show_in_the_graphs():
    graphs, factors = make_factor_graphs(150, random_state=0, return_X_y=True)
    measures = [
        [len(g), -nx.transitivity(g), (data.x >= 2).float().mean(), g.degree[0]]
        for data in graphs.to_pyg()
        for g in [to_networkx(data, to_undirected=True)]
    ]
    assert np.corrcoef(factors.T, np.array(measures).T).diagonal(4).min() > 0.75


@pytest.mark.parametrize(
    ("name", "counts"),
    [("MUTAG", (188, 17.93, 19.79)), ("IMDB-BINARY", (1000, 19.77, 96.53))],
)
def test_public_collections_have_their_published_counts(benchmark, name, counts):
    graphs, _ = benchmark(name)
    found = len(graphs), graphs.n_nodes.mean(), graphs.n_edges.mean() / 2
    assert found == pytest.approx(counts, abs=0.005)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["Cora", "CiteSeer", "Photo"])
def test_node_data_equals_pygs(data_home, name):
    bunch = fetch_nodes(name, download_if_missing=False)
    if name == "Photo":
        data = read_npz(str(data_home / "gnn_benchmark" / "amazon_electronics_photo.npz"))
    else:
        data = read_planetoid_data(str(data_home / "planetoid" / name / "raw"), name)
        for ours, mask in zip(bunch.splits[0], ("train", "val", "test"), strict=True):
            np.testing.assert_array_equal(ours, np.flatnonzero(data[f"{mask}_mask"]))
    theirs = Graphs([data]).packed
    np.testing.assert_array_equal(bunch.data.whole.edges, theirs.edges)
    assert (bunch.data.whole.node_columns.values != theirs.node_columns.values).nnz == 0
    np.testing.assert_array_equal(bunch.target, data.y)
