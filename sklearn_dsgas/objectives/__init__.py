"""What a network is trained on and judged by. A task's losses stay unreduced, for routing."""

from sklearn_dsgas.levels import LevelName
from sklearn_dsgas.objectives.base import Pretext
from sklearn_dsgas.objectives.graphcl import GraphCL
from sklearn_dsgas.objectives.lagraph import LaGraph
from sklearn_dsgas.objectives.neighbours import Neighbours
from sklearn_dsgas.objectives.patterns import Patterns

PRETEXTS: dict[str, Pretext] = {
    "patterns": Patterns(),
    "graphcl": GraphCL(),
    "neighbours": Neighbours(),
    "lagraph": LaGraph(),
}


def pretexts_for(level: LevelName) -> dict[str, Pretext]:
    """Return the tasks that declare this level, by name."""
    return {name: task for name, task in PRETEXTS.items() if level == task.LEVEL}


__all__ = [
    "PRETEXTS",
    "GraphCL",
    "LaGraph",
    "Neighbours",
    "Patterns",
    "Pretext",
    "pretexts_for",
]
