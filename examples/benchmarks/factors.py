"""Whether each block holds one cause, and whether two fits find the same. It resumes."""

from functools import cache, partial

import numpy as np
import pandas as pd
from common import arguments, cell, print_table
from molecules import table
from scipy.optimize import linear_sum_assignment

from sklearn_dsgas import DSGASNodeTransformer, DSGASTransformer, Graphs, datasets
from sklearn_dsgas.evaluation import factor_predictability, specialisation

GENERATORS = ["make_factor_graphs", "make_block_graphs", "make_factor_nodes"]


def planted(name, search, seed):
    """Return the specialisation on new samples, by ridge regression and by neighbours."""
    make = getattr(datasets, name)
    kind = DSGASNodeTransformer if name.endswith("nodes") else DSGASTransformer
    model = kind(search=search, random_state=seed).fit(make(random_state=seed).data)
    X, causes = make(random_state=seed + 1000, return_X_y=True)
    Z = model.transform(X)
    return [
        specialisation(factor_predictability(Z, causes, model.k, n_neighbors=n)) for n in (None, 10)
    ]


@cache
def load(name):
    if name == "HIV":
        return Graphs.from_smiles(table("molhiv")[0])
    return datasets.fetch_graphs(name).data


def halves(name, seed):
    """Fit two seeds on disjoint halves, and compare them on graphs of both."""
    graphs = load(name)
    order = np.random.default_rng(seed).permutation(len(graphs))
    models = [DSGASTransformer(random_state=2 * seed + i).fit(graphs[order[i::2]]) for i in (0, 1)]
    some = graphs[order[:2000]]
    correlations = np.corrcoef(*(model.factor_scores(some).T for model in models))[:4, 4:]
    own, matched = linear_sum_assignment(abs(correlations), maximize=True)
    first, second = (model.architecture_ for model in models)
    agree = {
        s: np.equal(first.choices[s], np.take(second.choices[s], matched)) for s in first.choices
    }
    clear = ~np.array([[first.ties[s], np.take(second.ties[s], matched)] for s in agree])
    proba = models[0].factor_proba(some), models[1].factor_proba(some)[:, matched]
    return {
        "Matched factors' correlation": abs(correlations[own, matched]).mean(),
        "The least of them": abs(correlations[own, matched]).min(),
        "Same place and sign": (correlations.diagonal() > 0.5).mean(),
        "Choices that are clear": clear.mean(),
        "Clear choices that agree": (np.array([*agree.values()])[:, None] & clear).sum()
        / clear.sum(),
        "Inputs that agree": agree["input"].mean(),
        "Mean top probability": np.max(proba, axis=2).mean(),
        "Same top factor": np.equal(*np.argmax(proba, axis=2)).mean(),
    }


if __name__ == "__main__":
    options = arguments(__doc__, generators=GENERATORS, sets=["NCI1", "HIV"], seeds=range(5))

    def mean(measure, *key):
        cells = [
            cell(partial(measure, *key, seed), "factors", *key, seed) for seed in options.seeds
        ]
        return pd.DataFrame(cells).mean().map("{:.2f}".format)

    rows = {}
    for name in options.generators:
        ours, drawn = (mean(planted, name, search) for search in ("dsgas", "none"))
        titles = "By ridge", "By neighbours", "Drawn, by ridge", "Drawn, by neighbours"
        rows[f"`{name}`"] = dict(zip(titles, [*ours, *drawn], strict=True))
    print_table("Specialisation", rows)
    agreement = pd.DataFrame({name: mean(halves, name) for name in options.sets})
    print_table("Two halves", agreement.to_dict("index"))
