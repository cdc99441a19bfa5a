"""A GPU beside stock PyG layers on it, and beside the same machine's CPU."""

from functools import partial

import numpy as np
import torch
from common import arguments, print_table, rounded
from speed import SETS, our_epoch, plain_epoch, ratio, timed

from sklearn_dsgas import DSGASNodeTransformer, DSGASTransformer, paper_settings
from sklearn_dsgas.datasets import fetch_graphs, fetch_nodes
from sklearn_dsgas.evaluation import folds, logistic_accuracy, random_splits, svm_accuracies

NODES = ["Cora", "Photo", "Physics"]


def epochs(name):
    graphs, paper = fetch_graphs(name).data, paper_settings()
    plain, ours = timed(plain_epoch(graphs), 2), partial(our_epoch, DSGASTransformer, graphs)
    return {
        "Plain": rounded(plain),
        "Ours": ratio(plain, ours(paper["max_epochs"], paper)),
        "With `cuda_graphs=False`": ratio(plain, ours(3, paper | {"cuda_graphs": False})),
    }


def defaults(name, device):
    data = (fetch_nodes if name in NODES else fetch_graphs)(name)
    X, y = data.data, data.target
    kind = DSGASNodeTransformer if name in NODES else DSGASTransformer
    model = kind(device=device, random_state=0)
    fit, transform = (timed(partial(run, X), 1) for run in (model.fit, model.transform))
    if name in NODES:
        split = (data.splits or random_splits(len(y), 0, 1))[0]
        accuracy = logistic_accuracy(model.transform(X), y, split)
    else:
        accuracy = np.mean(svm_accuracies(model.transform(X), y, folds(y, 0)))
    return {
        "`fit`": rounded(fit, 2),
        "`transform`": rounded(transform, 2),
        "Accuracy": f"{100 * accuracy:.1f}",
    }


def beside_the_cpu(name):
    gpu, cpu = defaults(name, "cuda"), defaults(name, "cpu")
    return {column: f"{gpu[column]} ({cpu[column]})" for column in gpu}


if __name__ == "__main__":
    options = arguments(__doc__, parts=["epochs", "defaults"], sets=SETS + NODES)
    print(f"{torch.cuda.get_device_name()}, {torch.get_num_threads()} threads, {torch.__version__}")
    if "epochs" in options.parts:
        print_table("Seconds an epoch", {n: epochs(n) for n in options.sets if n in SETS})
    if "defaults" in options.parts:
        defaults("MUTAG", "cuda")  # Loads the kernels.
        names = [n for n in options.sets if n != "NCI1"]  # Its SVMs would take minutes.
        print_table("Seconds (on the CPU)", {n: beside_the_cpu(n) for n in names})
