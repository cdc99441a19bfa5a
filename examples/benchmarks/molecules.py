"""Morgan fingerprints, the baseline for molecules."""

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdFingerprintGenerator


def fingerprints(smiles):
    """Return 2,048 bits of radius 2 for each molecule, those with unusual valences too."""
    generator, rows = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048), []
    with rdBase.BlockLogs():
        for text in smiles:
            if (molecule := Chem.MolFromSmiles(text)) is None:
                molecule = Chem.MolFromSmiles(text, sanitize=False)
                molecule.UpdatePropertyCache(strict=False)
                Chem.FastFindRings(molecule)
            rows.append(generator.GetFingerprintAsNumPy(molecule))
    return np.array(rows)
