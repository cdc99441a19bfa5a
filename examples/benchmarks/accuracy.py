"""Graph classification under the paper's protocol. It resumes where it was stopped."""

import warnings
from functools import cache, partial

import numpy as np
from common import arguments, fill, print_scores
from sklearn.preprocessing import StandardScaler

from sklearn_dsgas import DSGAS, DSGASTransformer, SearchSpace, paper_settings
from sklearn_dsgas.datasets import fetch_graphs, load_digit_graphs
from sklearn_dsgas.evaluation import evaluate_graphs, folds, mean_factor_similarity, svm_accuracies
from sklearn_dsgas.search.augmentations import AUGMENTATIONS
from sklearn_dsgas.spaces.space import AGGREGATIONS

SETS = ["MUTAG", "PROTEINS", "DD", "IMDB-BINARY", "NCI1", "ENZYMES", "REDDIT-BINARY"]
SMALL = ["MUTAG", "PROTEINS", "IMDB-BINARY"]


# Each row's settings, the sets that it runs on, and its number of seeds.
ROWS = {
    "default": ({}, SETS, 5),
    "untrained": ({"max_epochs": 0}, SETS, 5),
    "no search": ({"search": "none"}, SETS, 3),
    "counts": (None, SETS, 1),
    "WL kernel": (None, SETS, 2),
    "strict": ({}, [*SMALL, "ENZYMES"], 1),
    "paper": (paper_settings(), SMALL, 2),
    "paper, light search step": (paper_settings() | {"search__batch_share": 0.25}, SMALL, 2),
    **{f"k={k}": ({"k": k}, ["PROTEINS"], 2) for k in (1, 2, 8)},
    **{
        f"pool of {n}": ({"space": SearchSpace(aggregations=AGGREGATIONS[:n])}, ["PROTEINS"], 2)
        for n in (2, 4)
    },
    **{
        f"augment {name}": ({"search": DSGAS(augmentations=[name])}, ["PROTEINS"], 2)
        for name in AUGMENTATIONS
    },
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
    if row == "strict":
        return {"tuned": evaluate_graphs(model, graphs, y, seeds=[seed], strict=True).mean}
    if settings is None:
        Z = counts(name) if row == "counts" else wl_kernel(name)
    else:
        Z = model.fit_transform(graphs)
        result["least"] = model.factor_proba(graphs[:500]).mean(0).min()
        result |= {"cka": mean_factor_similarity(Z, model.k)} if model.k > 1 else {}
    splits = folds(y, seed)
    accuracies = partial(svm_accuracies, Z, y, precomputed=row == "WL kernel")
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
