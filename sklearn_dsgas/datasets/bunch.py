"""The result of every loader."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from sklearn_dsgas.graphs import Graphs, Nodes


def labelled(
    data: Graphs | Nodes, classes: np.ndarray | None, return_X_y: bool, **more: object
) -> Any:
    """Return data with its classes renumbered to 0..C-1, as a Bunch or as a pair."""
    names, target = (None, None) if classes is None else np.unique(classes, return_inverse=True)
    if return_X_y:
        return data, target
    return Bunch(data=data, target=target, target_names=names, **more)
