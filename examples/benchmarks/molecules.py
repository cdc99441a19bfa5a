"""The sets of molecules, their scaffold splits, and the baselines from RDKit."""

from functools import cache

import numpy as np
import pandas as pd
from common import RESULTS
from joblib import Memory
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors, rdFingerprintGenerator
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

from sklearn_dsgas.datasets import get_data_home

FOLDER = get_data_home() / "molecules"
SETS = {
    "ESOL": ("esol", "measured log solubility in mols per litre"),
    "Lipophilicity": ("lipophilicity", "exp"),
    "BACE": ("bace", "pIC50"),
    "Tox21": ("tox21", None),
    "SIDER": ("sider", None),
    "BBBP": ("BBBP", "p_np"),
    "molhiv": ("HIV", "HIV_active"),
}
"""Each set's file and target; None stands for all numeric columns."""


@cache
def table(name):
    """Return the SMILES and the targets."""
    file, target = SETS[name]
    rows = pd.read_csv(FOLDER / f"{file}.csv.gz")
    y = rows[target] if target else rows.select_dtypes("number")
    return rows["smiles" if "smiles" in rows else "mol"].tolist(), y.to_numpy(float)


def parse(text):
    """Return a molecule, also one with an unusual valence."""
    with rdBase.BlockLogs():
        if (molecule := Chem.MolFromSmiles(text)) is None:
            molecule = Chem.MolFromSmiles(text, sanitize=False)
            Chem.SanitizeMol(molecule, Chem.SANITIZE_ALL ^ Chem.SANITIZE_PROPERTIES)
    return molecule


@cache
def scaffold_split(name):
    """Return MoleculeNet's 8:1:1, which gives the commonest scaffolds to training."""
    if name == "molhiv":
        folder, parts = FOLDER / "ogbg_molhiv_scaffold_split", ("train", "valid", "test")
        return [np.loadtxt(next(folder.glob(f"{part}*")), int) for part in parts]
    smiles, train, valid, test = table(name)[0], [], [], []
    scaffolds = pd.Series(map(_scaffold, smiles))
    groups = scaffolds.groupby(scaffolds).indices.values()
    for group in sorted(groups, key=lambda rows: (len(rows), rows[0]), reverse=True):
        size = (len(train) + len(group)) / len(smiles)
        part = train if size <= 0.8 else valid if size + len(valid) / len(smiles) <= 0.9 else test
        part += group.tolist()
    return [np.array(part) for part in (train, valid, test)]


def _scaffold(text):
    try:
        with rdBase.BlockLogs():
            return MurckoScaffoldSmiles(mol=parse(text), includeChirality=True)
    except Chem.MolSanitizeException:  # An unusual valence.
        return text


def fingerprints(smiles, counts=False):
    """Return Morgan fingerprints of radius 2 in 2,048 columns, as bits or counts."""
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
    row = morgan.GetCountFingerprintAsNumPy if counts else morgan.GetFingerprintAsNumPy
    return np.array([row(parse(text)) for text in smiles])


@Memory(RESULTS / "descriptors", verbose=0).cache
def descriptors(smiles):
    """Return all of RDKit's descriptors."""
    rows = pd.DataFrame(Descriptors.CalcMolDescriptors(parse(text)) for text in smiles)
    return rows.clip(-1e30, 1e30).to_numpy()
