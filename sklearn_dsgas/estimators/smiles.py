"""The first step of a Pipeline that starts from molecules."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils._set_output import _get_output_config

from sklearn_dsgas.graphs import Graphs
from sklearn_dsgas.graphs.formats.selection import Names
from sklearn_dsgas.graphs.molecules import LazyMolecules
from sklearn_dsgas.objectives.labels import pandas_index
from sklearn_dsgas.parameters import Constraints, Parameters

if TYPE_CHECKING:
    import pandas as pd
    from rdkit.Chem import Mol

MAX_EAGER = 50_000
"""More molecules than this are only checked, and are read when the next step asks for them."""


@dataclass(kw_only=True, repr=False, eq=False)
class SmilesToGraphs(TransformerMixin, Parameters, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn a column of SMILES or RDKit molecules into `Graphs`, as `Graphs.from_smiles` does.

    In a Pipeline, a large library streams through ``transform`` and ``predict``: its graphs are
    never all in memory.

    Parameters
    ----------
    atom_features, bond_features : str or list of str, optional
        By default all. :doc:`/molecules` lists them.
    n_jobs : int, optional
        The number of processes that read at once.
    verbose : int, default=0
        Above zero, show a progress bar.

    See Also
    --------
    is_molecule : Marks the rows that can be read.

    Examples
    --------
    >>> SmilesToGraphs().fit_transform(["CCO", "c1ccccc1"])
    Graphs(2 graphs, 9 nodes, 16 directed edges)
    """

    atom_features: Names = None
    bond_features: Names = None
    n_jobs: int | None = None
    verbose: int = 0

    _parameter_constraints: ClassVar[Constraints] = {
        "atom_features": [str, "array-like", None],
        "bond_features": [str, "array-like", None],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }

    def fit(self, X: "Iterable[str | Mol]", y: ArrayLike | None = None) -> Self:
        """Do nothing: there is nothing to learn."""
        return self

    def transform(self, X: "Iterable[str | Mol]") -> "Graphs | pd.DataFrame":
        """Return `Graphs`, one for each row of `X`; in a DataFrame if pandas output is set."""
        from sklearn_dsgas.graphs.formats.molecules import MoleculeReader, as_rows

        self.check()
        reader = MoleculeReader.of(**self.get_params())
        if len(rows := as_rows(X)) > MAX_EAGER:
            reader.check(rows)
            graphs: Graphs = LazyMolecules(rows, reader)
        else:
            graphs = Graphs(reader.read(rows))
        if hasattr(X, "iloc") and _get_output_config("transform", self)["dense"] == "pandas":
            import pandas as pd

            # Only a DataFrame carries the rows' index on to the next step's output.
            return pd.DataFrame({"graph": np.asarray(graphs)}, index=pandas_index(X))
        return graphs

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Name the one column of graphs."""
        return np.array(["graph"], dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container; for any but ``"pandas"``, graphs stay packed."""
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.string = False, True
        return tags
