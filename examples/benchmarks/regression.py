"""The regressor on random splits of 80% and 20%, beside a forest on RDKit's descriptors."""

from functools import cache

import numpy as np
import pandas as pd
from common import arguments, fill, print_table
from rdkit.Chem import Descriptors, MolFromSmiles
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

from sklearn_dsgas import DSGASRegressor, Graphs
from sklearn_dsgas.datasets import get_data_home

TARGETS = {"esol": "measured log solubility in mols per litre", "lipophilicity": "exp"}
ROWS = {
    "`DSGASRegressor`": DSGASRegressor(),
    "Without fine-tuning (`max_epochs=0`)": DSGASRegressor(max_epochs=0),
    "A forest on RDKit's descriptors": RandomForestRegressor(300, max_features=1 / 3),
}


@cache
def load(name, as_graphs):
    table = pd.read_csv(get_data_home() / "molecules" / f"{name}.csv.gz")
    if as_graphs:
        return Graphs.from_smiles(table.smiles), table[TARGETS[name]].to_numpy()
    X = pd.DataFrame(Descriptors.CalcMolDescriptors(MolFromSmiles(s)) for s in table.smiles)
    return X.clip(-1e30, 1e30).to_numpy(), table[TARGETS[name]].to_numpy()


def measure(row, name, seed):
    model = ROWS[row].set_params(random_state=seed)
    X, y = load(name, isinstance(model, DSGASRegressor))
    train, test = train_test_split(np.arange(len(y)), test_size=0.2, random_state=seed)
    return root_mean_squared_error(y[test], model.fit(X[train], y[train]).predict(X[test]))


if __name__ == "__main__":
    options = arguments(__doc__, rows=ROWS, sets=TARGETS, seeds=range(3))
    results = fill("regression", options, dict.fromkeys(ROWS, (TARGETS, 100)), measure)
    rows = {
        row: {name: f"{np.mean(e):.3f} ± {np.std(e):.3f}" for name, e in errors.items() if e}
        for row, errors in results.items()
    }
    print_table("RMSE", rows)
