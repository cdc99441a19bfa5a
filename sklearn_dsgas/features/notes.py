"""What a model could not use in new input, gathered over chunks into one warning."""

import warnings
from collections import Counter
from dataclasses import dataclass, field
from typing import Self

UNSEEN_SHARE = 0.05
"""Rare new categories are normal; more than this share suggests another coding."""


@dataclass(frozen=True)
class Notes:
    """Counts of what was passed over.

    Attributes
    ----------
    rows : Counter
        The numbers of nodes and of edges, under ``"node"`` and ``"edge"``.
    unseen : Counter
        Values that `fit` never saw, under the kind of row and the column's name.
    ignored : frozenset
        The kind and the name of each attribute that the model was fitted without.
    """

    rows: Counter[str] = field(default_factory=Counter)
    unseen: Counter[tuple[str, str]] = field(default_factory=Counter)
    ignored: frozenset[tuple[str, str]] = frozenset()

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.rows + other.rows, self.unseen + other.unseen, self.ignored | other.ignored
        )

    def warn(self) -> None:
        """Give one warning, if there is anything to say."""
        shares = {key: count / self.rows[key[0]] for key, count in self.unseen.most_common(5)}
        sentences = [
            f"In the {kind} attribute {name!r}, {share:.0%} of the values were never seen in fit, "
            "and count as none of its categories. Is it coded as it was then?"
            for (kind, name), share in shares.items()
            if share > UNSEEN_SHARE
        ]
        sentences += [
            f"Not using the {kind} attribute {name!r}: the model was fitted without it."
            for kind, name in sorted(self.ignored)
        ]
        if sentences:
            warnings.warn(" ".join(sentences), stacklevel=4)
