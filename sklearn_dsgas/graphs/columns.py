"""The attributes of nodes or edges as one matrix, kept as they were found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from sklearn_dsgas.graphs.errors import RowError
from sklearn_dsgas.graphs.matrices import Matrix, dense, first_non_finite, select, stack
from sklearn_dsgas.graphs.text import spell_numbers


class Found(Enum):
    """The type that an attribute's values came in. `fit` decides what they stand for."""

    NUMBERS = "numbers"
    INTEGERS = "integers"
    TEXT = "text"
    CATEGORIES = "categories"


class Role(Enum):
    """Why an attribute was read, which decides whether a model uses it."""

    NAMED = "named"
    """The user named it."""
    USUAL = "usual"
    """It has a name that always means features, such as ``x``."""
    EXTRA = "extra"
    """`fit` uses it, and a model that was fitted without it passes over it."""
    LABEL = "label"
    """`fit` uses it unless it holds names or classes."""
    SPARE = "spare"
    """`fit` never uses it, but a model that was fitted with an attribute of its name does."""
    CHEMISTRY = "chemistry"
    """It was computed for an atom, and goes to a group of its own, in models that have one."""

    @property
    def is_certain(self) -> bool:
        """Whether the attribute is surely a feature, so that it must be complete."""
        return self in (Role.NAMED, Role.USUAL)

    @property
    def has_position(self) -> bool:
        """Whether the attribute can stand in for one of another name, as formats differ."""
        return self.is_certain or self is Role.LABEL


class Attribute(NamedTuple):
    """A run of columns with one name.

    Text and categories are stored as positions in `levels`. Integer codes that mean something to a
    reader have their words in `spelling`.
    """

    name: str
    width: int
    found: Found
    role: Role
    levels: np.ndarray | None = None
    spelling: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Columns:
    """Attributes with one row a node or an edge.

    Attributes
    ----------
    values : ndarray or CSR array of shape (n_rows, n_columns)
        Floats; NaN where a value is missing.
    attributes : tuple of Attribute
        What the columns hold, from left to right.
    """

    values: Matrix
    attributes: tuple[Attribute, ...] = ()

    @classmethod
    def empty(cls, n_rows: int) -> Self:
        """Return rows that have no attributes."""
        return cls(np.empty((n_rows, 0), np.float32))

    @classmethod
    def join(cls, parts: Sequence[Self], n_rows: int) -> Self:
        """Set attributes side by side."""
        if not (parts := [part for part in parts if part.width]):
            return cls.empty(n_rows)
        attributes = tuple(attribute for part in parts for attribute in part.attributes)
        return cls(stack([part.values for part in parts], axis=1), attributes)

    @property
    def n_rows(self) -> int:
        """The number of nodes or edges."""
        return int(self.values.shape[0])

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(self.values.shape[1])

    @property
    def is_named(self) -> bool:
        """Whether the user named the attributes, so that other names are other attributes."""
        return any(attribute.role is Role.NAMED for attribute in self.attributes)

    @property
    def chemistry(self) -> Self:
        """The attributes that were computed for atoms."""
        return self.only(a.name for a in self.attributes if a.role is Role.CHEMISTRY)

    @cached_property
    def starts(self) -> np.ndarray:
        """Each attribute's first column, and then `width`."""
        return np.cumsum([0, *(attribute.width for attribute in self.attributes)])

    def take(self, rows: np.ndarray | slice) -> Self:
        """Return the given rows."""
        return replace(self, values=self.values[rows])

    def only(self, names: Iterable[str]) -> Self:
        """Return the attributes of the given names, in that order."""
        position = {attribute.name: i for i, attribute in enumerate(self.attributes)}
        chosen = [position[name] for name in names]
        if chosen == list(range(len(self.attributes))):
            return self
        runs = [np.arange(*self.starts[i : i + 2]) for i in chosen]
        values = select(self.values, np.concatenate([np.arange(0), *runs]))
        return type(self)(values, tuple(self.attributes[i] for i in chosen))

    def owner(self, j: int) -> Attribute:
        """Return the attribute that column `j` belongs to."""
        return self.attributes[self.starts.searchsorted(j, side="right") - 1]

    def column(self, j: int) -> np.ndarray:
        """Return one column of `values`, of shape (n_rows,)."""
        return dense(self.values[:, j : j + 1]).ravel()

    def texts(self, j: int) -> np.ndarray:
        """Return one column as text, with None where a value is missing."""
        column, levels = self.column(j), self.owner(j).levels
        if levels is None:
            return spell_numbers(column)
        return np.append(levels, [None])[np.nan_to_num(column, nan=-1).astype(np.intp)]

    def name(self, j: int) -> str:
        """Return a column's name: its attribute's, with a position if that has several."""
        i = self.starts.searchsorted(j, side="right") - 1
        attribute = self.attributes[i]
        return attribute.name + (f"[{j - self.starts[i]}]" if attribute.width > 1 else "")

    def check_complete(self) -> None:
        """Raise a `RowError` for the first value that is missing or infinite."""
        if (place := first_non_finite(self.values)) is not None:
            what = "NaN or no value" if np.isnan(self.values[place]) else "infinity"
            cause = f"has {what} in attribute {self.name(place[1])!r}"
            raise RowError(place[0], cause, "Fill it in or leave the attribute out.")
