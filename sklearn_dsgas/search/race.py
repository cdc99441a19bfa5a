"""The default search with labels: a few unlike networks, then single changes to the best."""

import time
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.stats import rankdata
from tqdm import tqdm

from sklearn_dsgas.objectives.validation import lead
from sklearn_dsgas.search.labelled import LabelledProblem
from sklearn_dsgas.search.problem import TrialTable
from sklearn_dsgas.spaces import Architecture
from sklearn_dsgas.spaces.supervised import Recipe

LEAST_LEAD = 1.0
"""The standard errors by which a trial must beat the best so far, on the same samples."""
TRIAL_TIME = 0.25
"""Under a timeout, one trial may take this share of the search's time."""


@dataclass
class Race:
    """Keeps the best architecture so far. One that is not clearly better does not replace it."""

    problem: LabelledProblem
    best: Recipe = field(init=False)
    losses: np.ndarray | None = None
    tried: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    started: float = field(init=False)

    def __post_init__(self) -> None:
        self.best, self.started = self.problem.space.starts()[0], time.monotonic()

    def run(self, with_changes: bool = True) -> tuple[Architecture, TrialTable]:
        """Return the winner, and the table of all trials."""
        problem, space = self.problem, self.problem.space
        with tqdm(total=problem.n_trials, desc="Trials", disable=not problem.verbose) as bar:
            for start in space.starts() if problem.n_trials > 1 else ():
                bar.update(self._try(start))
            for change in space.changes(self.best) if with_changes and self.tried else ():
                bar.update(self._try({**self.best, **change}))
        scores, seconds, elapsed = np.reshape([*self.tried.values()], (-1, 3)).T.tolist()
        table: TrialTable = {
            "rank_score": rankdata(np.negative(scores), "min").tolist(),
            "score": scores,
            "fit_time": seconds,
            "elapsed": elapsed,
            "architecture": [*self.tried],
        }
        return space.architecture(self.best), table if self.tried else {}

    def _try(self, recipe: Recipe) -> bool:
        """Run a trial, unless it has run or the budget is spent; return whether it did."""
        problem, begun = self.problem, time.monotonic()
        architecture = problem.space.architecture(recipe)
        if architecture.to_json() in self.tried or len(self.tried) >= problem.n_trials:
            return False
        if problem.is_late:
            return False
        allowed = TRIAL_TIME * (problem.deadline - self.started)
        problem = replace(problem, deadline=min(begun + allowed, problem.deadline))
        losses, now = problem.trial(architecture), time.monotonic()
        self.tried[architecture.to_json()] = -losses.mean(), now - begun, now - self.started
        if self.losses is None or lead(losses, self.losses) > LEAST_LEAD:
            self.best, self.losses = recipe, losses
        return True
