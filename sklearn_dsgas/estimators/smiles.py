"""The first step of a Pipeline that starts from molecules."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils._set_output import _get_output_config

from sklearn_dsgas.graphs import Graphs


class SmilesToGraphs(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn a column of SMILES or RDKit molecules into `Graphs`, as `Graphs.from_smiles` does.

    Examples
    --------
    >>> SmilesToGraphs().fit_transform(["CCO", "c1ccccc1"])
    Graphs(2 graphs, 9 nodes, 16 directed edges)
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Do nothing: there is nothing to learn."""
        return self

    def transform(self, X: Any) -> Any:
        """Return `Graphs`, one for each row of `X`; in a DataFrame if pandas output is set."""
        graphs = Graphs.from_smiles(X)
        if hasattr(X, "iloc") and _get_output_config("transform", self)["dense"] == "pandas":
            import pandas as pd

            # Only a DataFrame carries the rows' index on to the next step's output.
            return pd.DataFrame({"graph": np.asarray(graphs)}, index=X.index)
        return graphs

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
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
