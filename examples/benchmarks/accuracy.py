"""Graph classification under the paper's protocol. It resumes where it was stopped."""

import warnings
from functools import cache, partial

import numpy as np
from common import arguments, fill, print_scores
from sklearn.preprocessing import StandardScaler

from sklearn_dsgas import DSGAS, DSGASTransformer, SearchSpace
from sklearn_dsgas.datasets import fetch_graphs, load_digit_graphs
from sklearn_dsgas.evaluation import evaluate_graphs, folds, mean_factor_similarity, svm_accuracies
from sklearn_dsgas.search.augmentations import AUGMENTATIONS
from sklearn_dsgas.spaces.space import AGGREGATIONS

SETS = ["MUTAG", "PROTEINS", "DD", "IMDB-BINARY", "NCI1", "ENZYMES", "REDDIT-BINARY"]
STRICT, COUNTS, KERNEL = "Refitted in each fold", "Label and degree counts", "WL kernel"
SWEEPS = {
    **{f"`k={k}`": {"k": k} for k in (1, 2, 8)},
    **{
        f"A pool of {n} operations": {"space": SearchSpace(aggregations=AGGREGATIONS[:n])}
        for n in (2, 4)
    },
    **{f"Augment only {name}": {"search": DSGAS(augmentations=[name])} for name in AUGMENTATIONS},
}
# Each row's settings, the sets that it runs on, and its number of seeds.
ROWS = {
    "**Default**": ({}, SETS, 5),
    "Untrained (`max_epochs=0`)": ({"max_epochs": 0}, SETS, 3),
    '`search="none"`': ({"search": "none"}, SETS, 3),
    STRICT: ({}, ["MUTAG", "PROTEINS", "IMDB-BINARY", "ENZYMES"], 1),
    COUNTS: (None, SETS, 1),
    KERNEL: (None, SETS, 2),
    **{name: (settings, ["PROTEINS"], 2) for name, settings in SWEEPS.items()},
}
MEASURES = {
    "tuned": "Accuracy",
    "plain": "With a default SVC()",
    "tenth": "With a tenth of the labels",
    "cka": "CKA between factors",
    "least": "The smallest factor's share",
}


@cache
def load(name):
    read = load_digit_graphs if name == "digits" else partial(fetch_graphs, name)
    return read(return_X_y=True)


def labels_and_edges(graphs):
    """Yield each graph's node labels, degrees and edges. Degrees stand in for missing labels."""
    for graph in graphs.to_pyg():
        degrees = np.bincount(graph.edge_index[1], minlength=graph.num_nodes)
        labels = degrees if graph.x is None else graph.x[:, 0].numpy()
        yield labels, degrees, graph.edge_index.T.tolist()


@cache
def counts(name):
    parts = [*labels_and_edges(load(name)[0])]
    columns = []
    for values in ([part[0] for part in parts], [part[1] for part in parts]):
        known = np.unique(np.concatenate(values))
        columns.append([np.bincount(known.searchsorted(v), minlength=len(known)) for v in values])
    return StandardScaler().fit_transform(np.sqrt(np.hstack(columns)))


def wl_run(graphs):
    """Return a function that computes GraKeL's kernel on graphs that are already converted."""
    vars(np)["ComplexWarning"] = np.exceptions.ComplexWarning  # GraKeL imports it from there.
    import grakel

    converted = []
    for labels, _, edges in labels_and_edges(graphs):
        neighbours = {node: [] for node in range(len(labels))}
        for source, target in edges:
            neighbours[source].append(target)
        converted.append(grakel.Graph(neighbours, node_labels=dict(enumerate(labels.tolist()))))

    def run():
        with warnings.catch_warnings(action="ignore"):
            return grakel.WeisfeilerLehman(n_iter=3, normalize=True).fit_transform(converted)

    return run


@cache
def wl_kernel(name):
    return wl_run(load(name)[0])()


def measure(row, name, seed):
    (graphs, y), settings, result = load(name), ROWS[row][0], {}
    model = DSGASTransformer(random_state=seed).set_params(**settings or {})
    if row == STRICT:
        return {"tuned": evaluate_graphs(model, graphs, y, seeds=[seed], strict=True).mean}
    if settings is None:
        Z = counts(name) if row == COUNTS else wl_kernel(name)
    else:
        Z = model.fit_transform(graphs)
        result["least"] = model.factor_proba(graphs[:500]).mean(0).min()
        result |= {"cka": mean_factor_similarity(Z, model.k)} if model.k > 1 else {}
    splits = folds(y, seed)
    accuracies = partial(svm_accuracies, Z, y, precomputed=row == KERNEL)
    return result | {
        "tuned": accuracies(splits).mean(),
        "plain": accuracies(splits, [1]).mean(),
        "tenth": accuracies([split[::-1] for split in splits]).mean(),
    }


if __name__ == "__main__":
    options = arguments(__doc__, rows=ROWS, sets=SETS, seeds=range(5), measures=MEASURES)
    results = fill("accuracy", options, ROWS, measure)
    for key in options.measures:
        scores = {
            row: {name: [r[key] for r in cells if key in r] for name, cells in sets.items()}
            for row, sets in results.items()
        }
        print_scores(MEASURES[key], scores)
