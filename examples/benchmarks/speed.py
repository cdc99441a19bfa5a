"""The product beside the same network on stock PyG layers. Run it on an idle machine."""

from functools import partial

import numpy as np
import torch
from common import arguments, print_table, rounded, seconds
from plain import Plain, with_features
from torch.utils.flop_counter import FlopCounterMode
from torch_geometric.data import Batch

from sklearn_dsgas import DSGASNodeTransformer, DSGASTransformer, Graphs, paper_settings
from sklearn_dsgas.datasets import fetch_graphs, fetch_nodes

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SETS = ["MUTAG", "PROTEINS", "IMDB-BINARY", "DD", "NCI1"]
LIGHT = {"search__batch_share": 0.25}


def timed(run, repeats):
    def finished():
        run()
        torch.get_device_module(DEVICE).synchronize()

    return seconds(finished, repeats)


def our_epoch(kind, X, n_epochs, settings):
    model = kind(random_state=0).set_params(**settings | {"max_epochs": n_epochs}).fit(X)
    return np.median([epoch["dur"] for epoch in model.history_])


def ratio(plain, ours):
    return f"{rounded(ours)} ({plain / ours:.1f}x)"


def plain_epoch(graphs):
    """Return a function that trains the paper's network on stock layers for an epoch."""
    model = DSGASTransformer(**paper_settings() | {"max_epochs": 0}).fit(graphs)
    return partial(Plain(model, DEVICE).graph_epoch, with_features(model, graphs))


def epochs(name):
    graphs, paper = fetch_graphs(name).data, paper_settings()
    repeats = int(np.clip(1e6 // graphs.packed.sizes.sum(), 2, 9))
    run = plain_epoch(graphs)
    plain = np.median([timed(run, 1) for _ in range(repeats - 1)])
    ours = partial(our_epoch, DSGASTransformer, graphs, repeats)
    return {
        "Plain": f"{plain:.3g}",
        "Ours": ratio(plain, ours(paper)),
        "With the light search step": ratio(plain, ours(paper | LIGHT)),
    }


def transforms(name):
    graphs, row = fetch_graphs(name).data, {}
    data = graphs.to_pyg()
    paper, default = (
        DSGASTransformer(**s | {"max_epochs": 0}).fit(graphs) for s in (paper_settings(), {})
    )
    plain, ready = Plain(paper, DEVICE), with_features(paper, graphs)
    for what, part, repeats in (("all graphs", slice(None), 2), ("one", slice(1), 30)):
        pairs = (plain.transform, ready), (paper.transform, data), (default.transform, data)
        theirs, ours, usual = (1000 * timed(partial(run, X[part]), repeats) for run, X in pairs)
        row |= {f"Paper's, {what}": ratio(theirs, ours), f"Default, {what}": rounded(usual)}
    return row


def node_steps(name):
    nodes = fetch_nodes(name).data
    paper = paper_settings("nodes") | {"batch_size": len(nodes)}
    model = DSGASNodeTransformer(**paper | {"max_epochs": 0}).fit(nodes)
    plain = Plain(model, DEVICE)
    batch = plain.arguments(
        Batch.from_data_list(with_features(model, Graphs(nodes.whole))).to(DEVICE)
    )
    decoder = torch.nn.Linear(128, batch[0]["attributes"].shape[1], device=DEVICE)
    duration = timed(partial(plain.node_step, batch, decoder), 3)
    ours = partial(our_epoch, DSGASNodeTransformer, nodes, 4)
    return {"Plain, whole graph": f"{duration:.3g}", "Our epoch": ratio(duration, ours(paper))}


def share_of_peak():
    """Return the matrix products of a PROTEINS epoch over what this machine can do in its time."""
    graphs, square = fetch_graphs("PROTEINS").data, torch.randn(2048, 2048, device=DEVICE)
    peak = 2 * 2048**3 / timed(lambda: square @ square, 5)
    flops = []
    for n_epochs in (0, 1):
        in_place = {torch.ops.aten.baddbmm_: lambda _, a, b, **__: 2 * np.prod(a) * b[-1]}
        with FlopCounterMode(display=False, custom_mapping=in_place) as counter:
            DSGASTransformer(**paper_settings() | {"max_epochs": n_epochs}).fit(graphs)
        flops.append(counter.get_total_flops())
    rate = (flops[1] - flops[0]) / our_epoch(DSGASTransformer, graphs, 3, paper_settings())
    return f"{rate / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s ({rate / peak:.0%})"


if __name__ == "__main__":
    parts = ["epochs", "transform", "nodes", "peak"]
    options = arguments(__doc__, parts=parts, sets=SETS, graphs=["Cora", "CiteSeer", "Photo"])
    print(f"Seconds on {DEVICE}, with {torch.get_num_threads()} threads")
    if "epochs" in options.parts:
        print_table("Seconds an epoch", {name: epochs(name) for name in options.sets})
    if "transform" in options.parts:
        print_table("Milliseconds", {name: transforms(name) for name in options.sets})
    if "nodes" in options.parts:
        print_table("Seconds", {name: node_steps(name) for name in options.graphs})
    if "peak" in options.parts:
        print("\nMatrix products in a PROTEINS epoch:", share_of_peak())
