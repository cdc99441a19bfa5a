"""
Molecules from SMILES
=====================

A Pipeline can start from a column of SMILES, beside other columns. The molecules here are
put together from scaffolds and side chains, and the target is RDKit's estimate of logP.
"""

from itertools import product

import numpy as np
import pandas as pd
from rdkit.Chem import Crippen, Descriptors, MolFromSmiles
from sklearn.compose import make_column_transformer
from sklearn.linear_model import RidgeCV
from sklearn.metrics import PredictionErrorDisplay
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_dsgas import DSGASTransformer, SmilesToGraphs

scaffolds = ["c1cc({})ccc1{}", "C1CC({})CCC1{}", "c1cc({})ncc1{}", "CC({})CC{}"]
chains = ["C", "CCCC", "O", "N", "Cl", "F", "C(=O)O", "C(=O)N", "OC", "C#N"]
table = pd.DataFrame({"smiles": [s.format(a, b) for s, a, b in product(scaffolds, chains, chains)]})
molecules = table.smiles.map(MolFromSmiles)
table["mass"], y = molecules.map(Descriptors.MolWt), molecules.map(Crippen.MolLogP)

embed = make_pipeline(SmilesToGraphs(), DSGASTransformer(random_state=0))
columns = make_column_transformer((embed, "smiles"), (StandardScaler(), ["mass"]))
train, test, y_train, y_test = train_test_split(table, y, random_state=0)
model = make_pipeline(columns, RidgeCV(np.logspace(-1, 5, 13))).fit(train, y_train)

print(f"Held-out R²: {model.score(test, y_test):.3f}")
display = PredictionErrorDisplay.from_estimator(model, test, y_test, kind="actual_vs_predicted")
