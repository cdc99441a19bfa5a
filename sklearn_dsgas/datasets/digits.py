"""scikit-learn's handwritten digits as graphs."""

from typing import Any

import numpy as np
from sklearn.datasets import load_digits

from sklearn_dsgas.datasets.bunch import labelled
from sklearn_dsgas.graphs import Graphs, pack, to_columns


def load_digit_graphs(*, return_X_y: bool = False) -> Any:
    """Load 1,797 images of digits as graphs; this needs no network.

    A node is an inked pixel of the 8 x 8 image, with its darkness, row and column as
    features. Edges join pixels that share a side. The images and their classes are from
    Alpaydin and Kaynak's optical digits, as scikit-learn ships them.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` in place of a Bunch.

    Returns
    -------
    Bunch
        ``data`` is a `Graphs`, and ``target`` holds the digits, of shape (1797,).

    Examples
    --------
    >>> load_digit_graphs().data
    Graphs(1,797 graphs, 58,736 nodes, 174,370 directed edges)
    """
    pixels, digits = load_digits(return_X_y=True)
    inked = pixels > 0
    image, pixel = inked.nonzero()
    row, column = np.divmod(np.arange(64), 8)
    first, second = (abs(row - row[:, None]) + abs(column - column[:, None]) == 1).nonzero()
    edge_image, pair = (inked[:, first] & inked[:, second]).nonzero()
    node = inked.cumsum(1) - 1
    packed = pack(
        inked.sum(1),
        np.bincount(edge_image, minlength=len(pixels)),
        np.stack([node[edge_image, first[pair]], node[edge_image, second[pair]]]),
        node_columns=to_columns(np.c_[pixels[image, pixel], row[pixel], column[pixel]]),
    )
    return labelled(Graphs(packed), digits, return_X_y)
