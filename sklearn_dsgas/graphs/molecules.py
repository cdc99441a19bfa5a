"""Large libraries of molecules: which rows can be read, and reading them only when needed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from sklearn_dsgas.graphs.collection import Graphs
from sklearn_dsgas.graphs.packed import Packed

if TYPE_CHECKING:
    from rdkit.Chem import Mol

    from sklearn_dsgas.graphs.formats.molecules import MoleculeReader


def is_molecule(molecules: "Iterable[str | Mol]", n_jobs: int | None = None) -> np.ndarray:
    """Mark the rows that `Graphs.from_smiles` and `SmilesToGraphs` can read. This needs RDKit.

    Parameters
    ----------
    molecules : iterable of n_samples SMILES or RDKit molecules
    n_jobs : int, optional
        The number of processes that check at once.

    Returns
    -------
    ndarray of bool of shape (n_samples,)

    Examples
    --------
    >>> is_molecule(["CCO", "C1CC", None, "[Na+].[Cl-]"]).tolist()
    [True, False, False, True]
    """
    from sklearn_dsgas.graphs.formats.molecules import as_rows, faults

    return np.array([not cause for cause in faults(as_rows(molecules), n_jobs)])


class LazyMolecules(Graphs):
    """Molecules that ``transform`` reads a run at a time. Any other use reads them all."""

    def __init__(self, rows: Sequence[object], reader: "MoleculeReader") -> None:
        self.rows, self.reader, self.ids = rows, reader, np.arange(len(rows))

    @cached_property
    def packed(self) -> Packed:  # type: ignore[override]
        """The arrays."""
        return self.reader.read(self.rows)

    @property
    def unread(self) -> Callable[[], Iterator[Packed]] | None:
        """What `read_chunks` streams the molecules with, unless they are in memory."""
        return None if "packed" in vars(self) else partial(self.reader.chunks, self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"Graphs({len(self):,} molecules)"
