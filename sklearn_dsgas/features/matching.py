"""Which attributes a model uses, and how it finds them again in new input."""

from dataclasses import dataclass
from typing import Self

from sklearn_dsgas.graphs import Columns, GraphError, Packed
from sklearn_dsgas.graphs.columns import Attribute, Role
from sklearn_dsgas.graphs.labels import usable_columns
from sklearn_dsgas.graphs.packed import Kind


@dataclass(frozen=True)
class AttributeChoice:
    """The attributes of nodes or edges that `fit` chose.

    Attributes
    ----------
    kind : {"node", "edge"}
    widths : dict of str to int
        Each attribute's number of columns, in the model's order.
    named : bool
        Whether the user named them. If so, other named attributes can't stand in for them.
    left_out : dict of str to str
        The attributes that `fit` found unsafe, each with the reason unless a reader gave it.
    """

    kind: Kind
    widths: dict[str, int]
    named: bool
    left_out: dict[str, str]

    @classmethod
    def fit(cls, graphs: Packed, kind: Kind, nodes_are_samples: bool) -> Self:
        """Choose among the attributes that were read."""
        columns, left_out = usable_columns(graphs, kind, nodes_are_samples)
        spare = {a.name: "" for a in graphs.columns(kind).attributes if a.role is Role.SPARE}
        left_out |= spare
        attributes = columns.attributes if columns.n_rows else ()
        return cls(kind, {a.name: a.width for a in attributes}, columns.is_named, left_out)

    def select(self, graphs: Packed) -> tuple[Columns, list[str]]:
        """Return the model's columns, by name or else by position, and the names passed over."""
        if not (columns := graphs.columns(self.kind)).n_rows:
            return columns.only([]), []
        offered = [a for a in columns.attributes if a.role is not Role.CHEMISTRY]
        offered = [a for a in offered if a.role is Role.NAMED or a.name not in self.left_out]
        widths = {attribute.name: attribute.width for attribute in offered}
        if self.widths.items() <= widths.items():
            names = list(self.widths)
        elif unread := [name for name in self.widths if (self.kind, name) in graphs.origin.unread]:
            raise self._error(offered, f" Name {unread} again, as in fit.")
        elif self.named and columns.is_named:
            missing = [name for name in self.widths if widths.get(name) != self.widths[name]]
            raise self._error(
                offered, f" It lacks {_listed({n: self.widths[n] for n in missing})}."
            )
        else:
            names = self._by_position(offered)
        taken = set(names)
        rest = [a for a in offered if a.name not in taken and a.role is not Role.SPARE]
        if any(a.role is Role.USUAL or (a.role is Role.NAMED and not self.named) for a in rest):
            raise self._error(offered)
        return columns.only(names), [attribute.name for attribute in rest]

    def _by_position(self, offered: list[Attribute]) -> list[str]:
        """Take attributes from the left, as formats call the same columns by other names."""
        names, lacking = [], sum(self.widths.values())
        for attribute in offered:
            if lacking > 0 and (attribute.role.has_position or attribute.name in self.widths):
                names.append(attribute.name)
                lacking -= attribute.width
        if lacking:
            raise self._error(offered)
        return names

    def _error(self, offered: list[Attribute], more: str = "") -> GraphError:
        found = _listed({a.name: a.width for a in offered if a.role is not Role.SPARE})
        fitted = _listed(self.widths)
        return GraphError(
            0, f"has {found} on its {self.kind}s, but the model was fitted with {fitted}.{more}"
        )


def _listed(widths: dict[str, int]) -> str:
    names = [name for name in widths if name]
    shown = f" ({', '.join(names[:8])}{', ...' * (len(names) > 8)})" if names else ""
    return f"{sum(widths.values())} columns{shown}"
