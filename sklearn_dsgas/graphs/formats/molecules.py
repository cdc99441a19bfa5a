"""SMILES and RDKit molecules."""

from array import array
from typing import Any

import numpy as np

from sklearn_dsgas.extras import extra
from sklearn_dsgas.graphs.cells import to_columns
from sklearn_dsgas.graphs.columns import Columns
from sklearn_dsgas.graphs.packed import Packed
from sklearn_dsgas.graphs.packing import pack

with extra("chem"):
    from rdkit import Chem, rdBase

_ATOM = ("atomic number", "charge", "hydrogens", "hybridisation", "aromatic", "in a ring")
_BOND = ("bond type", "conjugated")
# Public collections hold real compounds, such as metal complexes, with unusual valences.
_CHECKS = Chem.SANITIZE_ALL ^ Chem.SANITIZE_PROPERTIES
_PARSER = Chem.SmilesParserParams()
_PARSER.sanitize = _PARSER.removeHs = _PARSER.parseName = False


def read_molecules(molecules: Any) -> Packed:
    """Pack molecules; see `Graphs.from_smiles`."""
    if isinstance(molecules, str | Chem.Mol):
        raise TypeError("Expected a collection of molecules, got one. Pass [molecule].")
    if getattr(molecules, "ndim", 1) == 2:
        if molecules.shape[1] != 1:
            raise ValueError(f"Expected one column of molecules, got {molecules.shape[1]}.")
        molecules = np.asarray(molecules)[:, 0]
    n_atoms, n_bonds, atoms, bonds = [], [], array("i"), array("i")
    with rdBase.BlockLogs():
        for row, given in enumerate(molecules):
            molecule = _parse(row, given)
            n_atoms.append(molecule.GetNumAtoms())
            n_bonds.append(molecule.GetNumBonds())
            # By position, because RDKit's iterators are several times slower.
            for atom in map(molecule.GetAtomWithIdx, range(n_atoms[-1])):
                atoms.extend(_describe(atom))
            for bond in map(molecule.GetBondWithIdx, range(n_bonds[-1])):
                first, second = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
                kind = bond.GetBondType(), bond.GetIsConjugated()
                bonds.extend((first, second, *kind, second, first, *kind))
    if not n_atoms:
        raise ValueError("Expected at least one molecule, got an empty collection.")
    on_bonds = np.asarray(bonds).reshape(-1, 4)
    return pack(
        n_atoms,
        2 * np.array(n_bonds),
        on_bonds[:, :2].T,
        node_columns=_columns(np.asarray(atoms).reshape(sum(n_atoms), -1), _ATOM),
        edge_columns=_columns(on_bonds[:, 2:], _BOND),
    )


def _columns(values: np.ndarray, names: tuple[str, ...]) -> Columns:
    return Columns.join([*map(to_columns, values.T, names)], len(values))


def _describe(atom: Any) -> tuple[int, ...]:
    return (
        atom.GetAtomicNum(),
        atom.GetFormalCharge(),
        atom.GetTotalNumHs(),
        atom.GetHybridization(),
        atom.GetIsAromatic(),
        atom.IsInRing(),
    )


def _parse(row: int, given: Any) -> Any:
    molecule = None
    if isinstance(given, str):
        given = str(given)
        molecule = Chem.MolFromSmiles(given.strip(), _PARSER)
    elif isinstance(given, Chem.Mol):
        molecule = Chem.Mol(given)
    if molecule is None or not molecule.GetNumAtoms():
        raise ValueError(f"Row {row} is not a molecule: {given!r}. Correct it or leave it out.")
    try:
        if molecule.GetNumHeavyAtoms() < molecule.GetNumAtoms():
            molecule = Chem.RemoveHs(molecule, sanitize=False)
        Chem.SanitizeMol(molecule, _CHECKS)
    except Chem.MolSanitizeException as error:
        raise ValueError(f"Row {row} is not a valid molecule: {given!r}. {error}") from None
    return molecule
