"""SMILES and RDKit molecules. Importing this needs RDKit."""

from sklearn_dsgas.extras import extra

with extra("chem"):
    from sklearn_dsgas.graphs.formats.molecules.reading import MoleculeReader, as_rows, faults

__all__ = ["MoleculeReader", "as_rows", "faults"]
