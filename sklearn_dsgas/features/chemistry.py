"""The atoms' chemistry, as a group of features of its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sklearn_dsgas.features.scaling import ColumnScaler
from sklearn_dsgas.graphs import Columns, GraphError, Packed
from sklearn_dsgas.graphs.errors import located
from sklearn_dsgas.graphs.matrices import dense


@dataclass(frozen=True, eq=False)
class Chemistry:
    """Scales the chemistry that `Graphs.from_smiles` reads.

    Zeros stay, so that the atoms' values still add up to the molecule's. No column is dropped, so
    a model that was fitted without stereocentres still tells them apart.

    Attributes
    ----------
    names : tuple of str
    scale : ndarray of shape (len(names),)
    max_magnitude : float, default=8.0
        Scaled values are clipped here, so that a metal does not outweigh its ligands.
    """

    names: tuple[str, ...]
    scale: np.ndarray
    max_magnitude: float = 8.0

    @classmethod
    def fit(cls, graphs: Packed) -> Self | None:
        """Return None if the nodes have no chemistry."""
        if not (columns := graphs.node_columns.chemistry).width:
            return None
        with located(graphs.at_node):
            scaler = ColumnScaler.fit(columns)
        scale = np.ones(columns.width, np.float32)
        scale[scaler.numeric] = np.where(scaler.scale > 0, scaler.scale, 1)
        return cls(tuple(map(columns.name, range(columns.width))), scale)

    def transform(self, graphs: Packed) -> np.ndarray:
        """Return features of shape (n_nodes, len(names))."""
        columns = self._select(graphs.node_columns.chemistry)
        with located(graphs.at_node):
            columns.check_complete()
        x = dense(columns.values).astype(np.float32, copy=False) * self.scale
        return x.clip(-self.max_magnitude, self.max_magnitude, out=x)

    def _select(self, columns: Columns) -> Columns:
        """Take the columns by name; or by position, where PyG has made one matrix of them."""
        offered = [attribute.name for attribute in columns.attributes]
        if not (missing := [name for name in self.names if name not in offered]):
            return columns.only(self.names)
        is_matrix = len(offered) < columns.width or self.names[0].endswith("[0]")
        if is_matrix and columns.width == len(self.names):
            return columns
        raise GraphError(
            0,
            f"lacks the atoms' {', '.join(missing)}, which the model was fitted with. Read it "
            "with Graphs.from_smiles, and the same atom_features.",
        )
