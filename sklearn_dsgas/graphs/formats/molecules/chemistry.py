"""Each atom's part in the properties that chemists compute for whole molecules."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdCIPLabeler, rdMolDescriptors, rdPartialCharges

from sklearn_dsgas.graphs.formats.molecules.parsing import HEAVY_HYDROGENS

CIP_STEPS = 1_000_000
"""Ranking a stereocentre's branches can take exponential time in cages; this is about a second."""


class Atoms:
    """Computes one value an atom, and shares the work between features."""

    def __init__(self, molecule: Chem.Mol) -> None:
        self.molecule, self.n = molecule, molecule.GetNumAtoms()
        self.atoms = [*map(molecule.GetAtomWithIdx, range(self.n))]

    def marked(self, places: Sequence[int], value: float = 1.0) -> np.ndarray:
        """Return `value` at some atoms, and zeros elsewhere."""
        values = np.zeros(self.n)
        values[[*places]] = value
        return values

    def matching(self, pattern: Chem.Mol) -> np.ndarray:
        """Return ones at the atoms that match a pattern of one atom."""
        matches = self.molecule.GetSubstructMatches(pattern, maxMatches=self.n)
        return self.marked([match[0] for match in matches])

    @cached_property
    def hydrogens(self) -> list[int]:
        """How many each atom has."""
        return [atom.GetTotalNumHs() for atom in self.atoms]

    @cached_property
    def crippen(self) -> np.ndarray:
        """The parts of logP and of the refractivity, hydrogens included, of shape (2, n)."""
        parts = np.array(rdMolDescriptors._CalcCrippenContribs(Chem.AddHs(self.molecule), True))
        owner = np.arange(self.n).repeat(self.hydrogens)  # They are added in the atoms' order.
        np.add.at(parts, owner, parts[self.n :])
        return parts[: self.n].T

    @cached_property
    def charges(self) -> np.ndarray:
        """Gasteiger's charges of each atom and of its hydrogens, of shape (2, n)."""
        rdPartialCharges.ComputeGasteigerCharges(self.molecule)
        own = np.array([atom.GetDoubleProp("_GasteigerCharge") for atom in self.atoms])
        beside = np.array([atom.GetDoubleProp("_GasteigerHCharge") for atom in self.atoms])
        if not np.isfinite(own + beside).all():  # Most metals have no parameters.
            own = np.where(np.isfinite(own), own, [atom.GetFormalCharge() for atom in self.atoms])
        return np.array([own, np.nan_to_num(beside, posinf=0, neginf=0)]).clip(-1, 1)

    @cached_property
    def rings(self) -> np.ndarray:
        """The size of each atom's smallest ring, or 0, and its number of rings, as (2, n)."""
        smallest, count = [0] * self.n, [0] * self.n
        for ring in sorted(self.molecule.GetRingInfo().AtomRings(), key=len, reverse=True):
            for i in ring:
                smallest[i], count[i] = len(ring), count[i] + 1
        return np.array([smallest, count])

    @cached_property
    def stereo(self) -> dict[str, list[int]]:
        """The atoms under each label of Cahn, Ingold and Prelog, which no numbering changes."""
        labelled: dict[str, list[int]] = {label: [] for label in "RSrsEZ"}
        with suppress(RuntimeError):
            rdCIPLabeler.AssignCIPLabels(self.molecule, maxRecursiveIterations=CIP_STEPS)
            for i, atom in enumerate(self.atoms):
                if atom.HasProp("_CIPCode"):
                    labelled.setdefault(atom.GetProp("_CIPCode"), []).append(i)
            for ends in self.molecule.GetSubstructMatches(_DOUBLE_BOND, maxMatches=self.n):
                if (bond := self.molecule.GetBondBetweenAtoms(*ends)).HasProp("_CIPCode"):
                    labelled.setdefault(bond.GetProp("_CIPCode"), []).extend(ends)
        return labelled

    def centres(self, label: str) -> np.ndarray:
        """Return ones at stereocentres, and halves at those that a mirror leaves as they are."""
        return self.marked(self.stereo[label]) + self.marked(self.stereo[label.lower()], 0.5)

    def isotopes(self) -> np.ndarray:
        """Return the mass that named isotopes add to each atom and its hydrogens."""
        values = self.marked([])
        for (i,) in self.molecule.GetSubstructMatches(_ISOTOPE, maxMatches=self.n):
            usual = _ELEMENTS.GetAtomicWeight(self.atoms[i].GetAtomicNum())
            values[i] = self.atoms[i].GetMass() - usual
        for i, atom in enumerate(self.atoms):
            if atom.HasProp(HEAVY_HYDROGENS):
                values[i] += atom.GetIntProp(HEAVY_HYDROGENS)
        return values


_ELEMENTS = Chem.GetPeriodicTable()
_DOUBLE_BOND, _ISOTOPE = Chem.MolFromSmarts("[D{2-}]=[D{2-}]"), Chem.MolFromSmarts("[!0*]")
_PATTERNS = {
    "donor": "[#7,#8,#16;!H0]",
    "acceptor": "[$([#8;!+]),$([nX2]),$([NX1,NX2;+0]),$([NX4,NX3;+0;^3;!$(N[!#6])])]",
    "acidic": "[$([OH,O-][C,S,P]=O),$([nH]1nnnc1),$([nH]1nncn1),$([NH](C=O)S(=O)=O)]",
    "basic": "[$([NX3;+0;!$(N[!CX4])]),$([NX2]=[CX3][NX3;!$(NC=O)]),$([NX4+])]",
    "rotatable": "[$([!D1;!$(*#*)]-!@[!D1;!$(*#*)])]",
}

CHEMISTRY: dict[str, Callable[[Atoms], Sequence[float] | np.ndarray]] = {
    "logP": lambda atoms: atoms.crippen[0],
    "refractivity": lambda atoms: atoms.crippen[1],
    "polar surface": lambda atoms: rdMolDescriptors._CalcTPSAContribs(atoms.molecule, True),
    "accessible surface": lambda a: [*rdMolDescriptors._CalcLabuteASAContribs(a.molecule)[0]],
    "partial charge": lambda atoms: atoms.charges[0],
    "hydrogens' charge": lambda atoms: atoms.charges[1],
    "mass": lambda atoms: np.log([(atom.GetMass() + 1) / 13 for atom in atoms.atoms]),
    **{
        name: partial(Atoms.matching, pattern=Chem.MolFromSmarts(pattern))
        for name, pattern in _PATTERNS.items()
    },
    "in a small ring": lambda atoms: (atoms.rings[0] > 0) & (atoms.rings[0] < 5),
    "in a ring of 5": lambda atoms: atoms.rings[0] == 5,
    "in a large ring": lambda atoms: atoms.rings[0] > 6,
    "in several rings": lambda atoms: atoms.rings[1] > 1,
    "R centre": partial(Atoms.centres, label="R"),
    "S centre": partial(Atoms.centres, label="S"),
    "in an E bond": lambda atoms: atoms.marked(atoms.stereo["E"]),
    "in a Z bond": lambda atoms: atoms.marked(atoms.stereo["Z"]),
    "isotope": Atoms.isotopes,
}
"""Each feature, as a function that returns one number an atom."""
