"""Which named attributes are used, in networkx graphs and in tables alike."""

import warnings
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

Names = str | Sequence[str] | None

FEATURES = ("x", "feature", "features", "feat")
"""Where nodes are the samples, ``label`` is likely their class, and so is left out."""
NODE_ATTRIBUTES = (*FEATURES, "label")
EDGE_ATTRIBUTES = ("edge_attr", "feature", "features", "feat", "label")
WEIGHTS = ("weight", "edge_weight")


class Selection(NamedTuple):
    """The attributes that a user asked for; None and ``"auto"`` take the conventional ones."""

    nodes: Names = None
    edges: Names = None
    weight: str | None = "auto"
    conventional: Sequence[str] = NODE_ATTRIBUTES

    def among(
        self, on_nodes: Collection[Any], on_edges: Collection[Any], way_in: str
    ) -> tuple[list[str], list[str], str | None]:
        """Return the node attributes, edge attributes and weight to use; warn of the rest."""
        nodes = _chosen(self.nodes, self.conventional, on_nodes)
        edges = _chosen(self.edges, EDGE_ATTRIBUTES, on_edges)
        weight = self.weight
        if weight == "auto":
            weight = next(
                (name for name in WEIGHTS if name in on_edges and name not in edges), None
            )
        waived = WEIGHTS if self.weight is None else [weight]
        unused = {
            "node": set(on_nodes) - {*nodes} if self.nodes is None else (),
            "edge": set(on_edges) - {*edges, *waived} if self.edges is None else (),
        }
        parts = [f"{kind} attributes {sorted(n, key=str)}" for kind, n in unused.items() if n]
        if parts:
            warnings.warn(
                f"Not using the {' and the '.join(parts)}. Name those to use, or none, with "
                f"{way_in}(..., node_attributes=[...], edge_attributes=[...]).",
                stacklevel=4,
            )
        return nodes, edges, weight


def _chosen(names: Names, conventional: Sequence[str], present: Collection[Any]) -> list[str]:
    if names is None:
        return [name for name in conventional if name in present]
    return [names] if isinstance(names, str) else list(names)
