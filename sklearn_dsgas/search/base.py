"""The contract of a searcher."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from sklearn_dsgas.parameters import Parameters
from sklearn_dsgas.search.labelled import LabelledProblem
from sklearn_dsgas.search.problem import Problem, Result, TrialTable
from sklearn_dsgas.spaces import Architecture


class Searcher(Parameters, ABC):
    """A way to choose each factor's architecture, and to train it.

    A searcher holds parameters and no state. Its result depends on the problem alone, whose seed
    is the only source of randomness, and it prints nothing unasked.
    """

    @abstractmethod
    def run(self, problem: Problem) -> Result:
        """Return a trained model."""

    def choose_with_labels(self, problem: LabelledProblem) -> tuple[Architecture, TrialTable]:
        """Return the architecture for a classifier or a regressor to train, and any trials."""
        raise NotImplementedError(f"{type(self).__name__} can't search with labels.")

    def space_name(self, named: str) -> str:
        """Return the space to search, where the user gave only a name."""
        return named

    def user_scorer(self) -> Callable[..., float] | None:
        """Return the user's function for judging a fitted transformer, if there is one."""
        return None
