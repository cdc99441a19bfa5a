"""The default transformer beside Morgan fingerprints and RDKit's descriptors. It resumes."""

from functools import cache, partial

import molecules
import numpy as np
import pandas as pd
from common import arguments, fill, print_table, seconds
from rdkit.Chem import Descriptors
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import root_mean_squared_error
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from supervised import quality

from sklearn_dsgas import DSGASClassifier, DSGASTransformer, Graphs

ACE = sorted(path.name.split(".")[0] for path in (molecules.FOLDER / "moleculeace").iterdir())
PROPERTIES, NEIGHBOURS = ["ESOL", "Lipophilicity", "BACE"], "ESOL, by 5 neighbours"
ASSAYS = {
    f"{name} {rate}%": (name, rate)
    for rate in (100, 10, 5, 1)
    for name in ("Tox21", "SIDER", "BBBP", "molhiv")
}
OURS, MORGAN, DESCRIPTORS, BOTH = "**DSGASTransformer**", "Morgan", "Descriptors", "Both"
SETS = [*ACE, *PROPERTIES, NEIGHBOURS, *ASSAYS]
ROWS = {OURS: (SETS, 3), MORGAN: (SETS, 3), DESCRIPTORS: (PROPERTIES, 3), BOTH: (PROPERTIES, 3)}


@cache
def regression(name, seed):
    """Return the SMILES, the targets, and the training and test positions."""
    if name in ACE:
        rows = pd.read_csv(molecules.FOLDER / "moleculeace" / f"{name}.csv.gz")
        smiles, y, test = rows.smiles.to_numpy(), rows.y.to_numpy(), rows.split == "test"
        if seed < 100:
            return smiles.tolist(), y, np.flatnonzero(~test), np.flatnonzero(test)
        smiles, y = smiles[~test].tolist(), y[~test]  # Development never sees the test part.
    else:
        smiles, y = molecules.table(name)
    return smiles, y, *train_test_split(np.arange(len(y)), test_size=0.2, random_state=seed)


@cache
def read(smiles):
    return Graphs.from_smiles(smiles)


def features(row, smiles, train, seed):
    """Return rows with a total variance of 1; whatever is fitted sees the training part alone."""
    if row == OURS:
        graphs = read(tuple(smiles))
        Z = DSGASTransformer(random_state=seed).fit(graphs[train]).transform(graphs)
    elif row == MORGAN:
        Z = np.sqrt(molecules.fingerprints(smiles, counts=True))
    elif row == DESCRIPTORS:
        Z = np.arcsinh(np.nan_to_num(molecules.descriptors(smiles)))
        Z = StandardScaler().fit(Z[train]).transform(Z).clip(-6, 6)
    else:
        Z = np.hstack([features(part, smiles, train, seed) for part in (MORGAN, DESCRIPTORS)])
    return Z / np.sqrt(Z[train].var(axis=0, dtype=float).sum())


def kernel_ridge(Z, y, train, test):
    """Predict by an RBF kernel ridge regression with the least leave-one-out error."""
    distances, centred = euclidean_distances(Z, Z[train], squared=True), y[train] - y[train].mean()
    fits = []
    for gamma in (0.1, 0.3, 0.9):
        kernel = np.exp(-gamma * distances)
        values, axes = np.linalg.eigh(kernel[train])
        for alpha in np.logspace(-3.5, 0, 8):
            dual = axes @ (axes.T @ centred / (values + alpha))
            residuals = dual / (np.square(axes) @ (1 / (values + alpha)))
            fits.append((np.square(residuals).mean(), kernel[test] @ dual))
    return min(fits, key=lambda fit: fit[0])[1] + y[train].mean()


@cache
def pretrained(name, seed):
    known = np.concatenate(molecules.scaffold_split(name)[:2])
    return DSGASTransformer(random_state=seed).fit(read(tuple(molecules.table(name)[0]))[known])


@cache
def bits(name):
    return molecules.fingerprints(molecules.table(name)[0])


def assay(row, name, rate, seed):
    """Return the mean ROC-AUC of our frozen rows under the classifier's head, or of a forest."""
    (smiles, y), (train, valid, test) = molecules.table(name), molecules.scaffold_split(name)
    known, test = (np.r_[train, valid], test) if seed < 100 else (train, valid)
    known = np.random.default_rng(seed).permutation(known)[: len(known) * rate // 100]
    y = y.reshape(len(y), -1)
    if row == OURS:
        graphs = read(tuple(smiles))
        model = DSGASClassifier(pretrained(name, seed), max_epochs=0, random_state=seed)
        outputs = model.fit(graphs[known], y[known].squeeze()).decision_function(graphs[test])
    else:
        forest, x = RandomForestClassifier(100, random_state=seed), bits(name)
        tasks = [(known[~np.isnan(column[known])], column) for column in y.T]
        outputs = [forest.fit(x[rows], t[rows]).predict_proba(x[test])[:, -1] for rows, t in tasks]
        outputs = np.transpose(outputs)
    return quality(name, y[test], outputs)


def measure(row, name, seed):
    if name in ASSAYS:
        return assay(row, *ASSAYS[name], seed)
    smiles, y, train, test = regression("ESOL" if name == NEIGHBOURS else name, seed)
    if name != NEIGHBOURS:
        predicted = kernel_ridge(features(row, smiles, train, seed), y, train, test)
    else:
        Z = features(row, smiles, train, seed) if row == OURS else bits("ESOL") > 0
        model = KNeighborsRegressor(5, metric="euclidean" if row == OURS else "jaccard")
        predicted = model.fit(Z[train], y[train]).predict(Z[test])
    return root_mean_squared_error(y[test], predicted)


def reading():
    """Return the milliseconds a molecule, for drug-like ones."""
    smiles = molecules.table("Lipophilicity")[0][:500]
    ours = seconds(partial(Graphs.from_smiles, smiles), 3)
    theirs = seconds(lambda: [Descriptors.CalcMolDescriptors(molecules.parse(s)) for s in smiles])
    return {"`CalcMolDescriptors`": f"{2 * theirs:.2f}", "`from_smiles`": f"{2 * ours:.2f}"}


if __name__ == "__main__":
    options = arguments(__doc__, rows=ROWS, sets=SETS, seeds=range(3))
    results = fill("chemistry", options, ROWS, measure)

    def mean(row, names, digits):
        runs = [results.get(row, {}).get(name) for name in names]
        return f"{np.mean([*map(np.mean, runs)]):.{digits}f}" if all(runs) else ""

    alone = {name: [name] for name in PROPERTIES} | {"Mean of these three": PROPERTIES}
    columns = {"MoleculeACE": ACE, **alone, NEIGHBOURS: [NEIGHBOURS]}
    print_table(
        "RMSE", {r: {c: mean(r, names, 3) for c, names in columns.items()} for r in results}
    )
    rows = {}
    for rate in (100, 10, 5, 1):
        columns = {name: [key] for key, (name, share) in ASSAYS.items() if share == rate}
        columns["Mean"] = [key for [key] in columns.values()]
        pairs = {c: [mean(row, keys, 1) for row in (OURS, MORGAN)] for c, keys in columns.items()}
        rows[f"{rate}% of the labels"] = {c: f"{a} ({b})" for c, (a, b) in pairs.items() if a and b}
    print_table("ROC-AUC", rows)
    if not options.show:
        print_table("Milliseconds", {"A molecule": reading()})
