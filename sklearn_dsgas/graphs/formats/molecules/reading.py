"""Molecules as packed graphs with named features."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Self

import numpy as np
from rdkit import Chem, rdBase
from sklearn.utils.parallel import delayed
from tqdm import tqdm

from sklearn_dsgas.graphs.columns import Attribute, Columns, Found, Role
from sklearn_dsgas.graphs.formats.molecules.chemistry import CHEMISTRY, Atoms
from sklearn_dsgas.graphs.formats.molecules.parsing import NoMoleculeError, parse
from sklearn_dsgas.graphs.formats.selection import Names
from sklearn_dsgas.graphs.packed import Packed
from sklearn_dsgas.graphs.packing import pack
from sklearn_dsgas.parallel import parallel

ATOM_CODES = {
    "atomic number": Chem.Atom.GetAtomicNum,
    "charge": Chem.Atom.GetFormalCharge,
    "hydrogens": Chem.Atom.GetTotalNumHs,
    "hybridisation": Chem.Atom.GetHybridization,
    "aromatic": Chem.Atom.GetIsAromatic,
    "in a ring": Chem.Atom.IsInRing,
}
BOND_CODES = {"bond type": Chem.Bond.GetBondType, "conjugated": Chem.Bond.GetIsConjugated}
_SPELLINGS = {
    "atomic number": tuple(
        f"{z} ({Chem.GetPeriodicTable().GetElementSymbol(z)})" for z in range(119)
    ),
    "hybridisation": tuple(str(kind).lower() for kind in Chem.HybridizationType.values.values()),
    "bond type": tuple(str(kind).lower() for kind in Chem.BondType.values.values()),
}
JOB, RUN = 512, 16_384
"""The molecules in one job, and in all jobs that run together."""
MAX_LISTED = 100
"""An error lists so many bad rows in full, and the rest by their numbers."""


@dataclass(frozen=True)
class MoleculeReader:
    """Reads the named features; see `Graphs.from_smiles`."""

    atom_features: tuple[str, ...]
    bond_features: tuple[str, ...]
    n_jobs: int | None = None
    verbose: int = 0

    @classmethod
    def of(
        cls, atom_features: Names, bond_features: Names, n_jobs: int | None, verbose: int
    ) -> Self:
        """Check the features' names, and put them in the usual order."""
        on_atoms = _chosen("atom_features", atom_features, [*ATOM_CODES, *CHEMISTRY])
        on_bonds = _chosen("bond_features", bond_features, [*BOND_CODES])
        return cls(on_atoms, on_bonds, n_jobs, verbose)

    def read(self, rows: Sequence[object]) -> Packed:
        """Return all molecules."""
        return Packed.concatenate([*self.chunks(rows)])

    def chunks(self, rows: Sequence[object]) -> Iterator[Packed]:
        """Yield the molecules in bounded runs; at a bad row, raise the error of `check`."""
        with tqdm(total=len(rows), desc="Reading", unit="mol", disable=not self.verbose) as bar:
            # A run at a time, or the workers would race ahead of a slower consumer.
            for start in range(0, len(rows), RUN):
                parts = []
                for part in _map(self._read, rows[start : start + RUN], self.n_jobs):
                    parts.append(part)
                    bar.update(len(part or ()))
                if len(read := [part for part in parts if part]) < len(parts):
                    self.check(rows)
                yield Packed.concatenate(read)

    def check(self, rows: Sequence[object]) -> None:
        """Raise one error that names all bad rows, if there are any."""
        if not (bad := {i: cause for i, cause in enumerate(faults(rows, self.n_jobs)) if cause}):
            return
        lines = [f"Row {row} {cause}." for row, cause in islice(bad.items(), MAX_LISTED)]
        lines += [f"The rows {[*bad][MAX_LISTED:]} are bad too."] * (len(bad) > MAX_LISTED)
        advice = "Correct such rows, or leave them out with the mask is_molecule(smiles)."
        raise ValueError("\n".join([*lines, advice]))

    def _read(self, rows: Sequence[object]) -> Packed | None:
        try:
            with rdBase.BlockLogs():
                return self._pack([*map(parse, rows)])
        except NoMoleculeError:
            return None

    def _pack(self, molecules: list[Chem.Mol]) -> Packed:
        codes = [name for name in self.atom_features if name in ATOM_CODES]
        measures = [name for name in self.atom_features if name in CHEMISTRY]
        on_atoms = {ATOM_CODES[name]: array("f") for name in codes}
        getters = [Chem.Bond.GetBeginAtomIdx, Chem.Bond.GetEndAtomIdx]
        getters += [BOND_CODES[name] for name in self.bond_features]
        on_bonds, chemistry = {get: array("i") for get in getters}, []
        n_atoms = [molecule.GetNumAtoms() for molecule in molecules]
        n_bonds = [molecule.GetNumBonds() for molecule in molecules]
        for molecule, n in zip(molecules, n_bonds, strict=True):
            # By position, because RDKit's iterators are several times slower.
            atoms, bonds = Atoms(molecule), [*map(molecule.GetBondWithIdx, range(n))]
            for table, items in ((on_atoms, atoms.atoms), (on_bonds, bonds)):
                for get, column in table.items():
                    column.extend(map(get, items))
            values = np.array([CHEMISTRY[name](atoms) for name in measures], np.float32)
            chemistry.append(values.reshape(len(measures), atoms.n))
        edges = np.array([*on_bonds.values()]).repeat(2, axis=1)
        edges[:2, 1::2] = edges[1::-1, ::2]
        nodes = np.array([*on_atoms.values(), *np.nan_to_num(np.hstack(chemistry))], np.float32)
        return pack(
            n_atoms,
            2 * np.array(n_bonds),
            edges[:2],
            node_columns=_columns(nodes.reshape(-1, sum(n_atoms)), (*codes, *measures)),
            edge_columns=_columns(edges[2:], self.bond_features),
        )


def as_rows(molecules: Iterable[object]) -> list[object]:
    """Return a user's collection as a list."""
    if isinstance(molecules, str | Chem.Mol):
        raise TypeError("Expected a collection of molecules, got one. Pass [molecule].")
    if len(shape := [*getattr(molecules, "shape", ())]) == 2:
        if shape[1] != 1:
            raise ValueError(f"Expected one column of molecules, got {shape[1]}.")
        molecules = np.asarray(molecules)[:, 0]
    if not (rows := list(molecules)):
        raise ValueError("Expected at least one molecule, got an empty collection.")
    return rows


def faults(rows: Sequence[object], n_jobs: int | None = None) -> list[str]:
    """Return what is wrong with each row, or an empty text. No features are computed."""
    return [*chain.from_iterable(_map(_faults, rows, n_jobs))]


def _faults(rows: Sequence[object]) -> list[str]:
    causes = [""] * len(rows)
    with rdBase.BlockLogs():
        for row, given in enumerate(rows):
            try:
                parse(given)
            except NoMoleculeError as cause:
                causes[row] = f"{cause}: {str(given) if isinstance(given, str) else given!r}"
    return causes


def _map[T](
    work: Callable[[Sequence[object]], T], rows: Sequence[object], n_jobs: int | None
) -> Iterator[T]:
    jobs = (delayed(work)(rows[start : start + JOB]) for start in range(0, len(rows), JOB))
    return parallel(n_jobs if len(rows) > JOB else 1)(jobs)


def _chosen(parameter: str, names: Names, known: list[str]) -> tuple[str, ...]:
    names = known if names is None else [names] if isinstance(names, str) else list(names)
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{parameter} has no {unknown}. Choose among {known}.")
    return tuple(name for name in known if name in names)


def _columns(values: np.ndarray, names: Sequence[str]) -> Columns:
    attributes = (
        Attribute(name, 1, Found.NUMBERS, Role.CHEMISTRY)
        if name in CHEMISTRY
        else Attribute(name, 1, Found.INTEGERS, Role.USUAL, spelling=_SPELLINGS.get(name, ()))
        for name in names
    )
    return Columns(np.ascontiguousarray(values.T, np.float32), tuple(attributes))
