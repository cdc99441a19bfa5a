"""One molecule for every way to write it."""

from rdkit import Chem

# Public collections hold real compounds, such as metal complexes, with unusual valences.
_CHECKS = Chem.SANITIZE_ALL ^ Chem.SANITIZE_PROPERTIES
_PARSER = Chem.SmilesParserParams()
_PARSER.sanitize = _PARSER.removeHs = _PARSER.parseName = False
_HYDROGENS = Chem.RemoveHsParameters()
_HYDROGENS.removeIsotopes = _HYDROGENS.removeDefiningBondStereo = True
_HYDROGENS.removeDummyNeighbors = _HYDROGENS.removeWithQuery = _HYDROGENS.removeHydrides = True
_HYDROGENS.removeNontetrahedralNeighbors = True

HEAVY_HYDROGENS = "heavy_hydrogens"
"""The property of an atom that counts its deuterium and tritium."""


class NoMoleculeError(ValueError):
    """Its message says what is wrong with a row."""


def parse(given: object) -> Chem.Mol:
    """Return a sanitised molecule in which no hydrogen with one heavy neighbour is an atom."""
    molecule = None
    if isinstance(given, str):
        molecule = Chem.MolFromSmiles(str(given).strip(), _PARSER)
    elif isinstance(given, Chem.Mol):
        molecule = Chem.Mol(given)
    if molecule is None or not molecule.GetNumAtoms():
        raise NoMoleculeError("is not a molecule")
    try:
        if molecule.GetNumHeavyAtoms() < molecule.GetNumAtoms():
            molecule = _without_hydrogens(molecule)
        Chem.SanitizeMol(molecule, _CHECKS)
    except Chem.MolSanitizeException as error:
        raise NoMoleculeError(f"is not a valid molecule ({str(error).strip()})") from None
    if isinstance(given, str) and any(mark in given for mark in "@/\\"):
        Chem.AssignStereochemistry(molecule, cleanIt=True, force=True)
    return molecule


def _without_hydrogens(molecule: Chem.Mol) -> Chem.Mol:
    for atom in molecule.GetAtoms():
        if atom.GetAtomicNum() == 1 and atom.GetIsotope() > 1 and atom.GetDegree() == 1:
            [owner] = atom.GetNeighbors()
            owner.SetIntProp(HEAVY_HYDROGENS, count_heavy_hydrogens(owner) + 1)
    return Chem.RemoveHs(molecule, _HYDROGENS, sanitize=False)


def count_heavy_hydrogens(atom: Chem.Atom) -> int:
    """Return how many of a parsed atom's hydrogens are deuterium or tritium."""
    return atom.GetIntProp(HEAVY_HYDROGENS) if atom.HasProp(HEAVY_HYDROGENS) else 0
