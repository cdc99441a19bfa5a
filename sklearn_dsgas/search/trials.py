"""Search by trials: one ask-and-tell loop round any Optuna sampler."""

import math
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from os import PathLike
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import joblib
from scipy.stats import rankdata
from sklearn.utils.parallel import delayed
from tqdm import tqdm

from sklearn_dsgas.levels import typical_samples
from sklearn_dsgas.objectives.scoring import label_free_score
from sklearn_dsgas.parallel import parallel
from sklearn_dsgas.parameters import Constraints, HasMethods, Interval, StrOptions
from sklearn_dsgas.search.base import Searcher
from sklearn_dsgas.search.evidence import options_of
from sklearn_dsgas.search.gradient import NoSearch, Weights
from sklearn_dsgas.search.labelled import LabelledProblem
from sklearn_dsgas.search.probe import choose_readout
from sklearn_dsgas.search.problem import Problem, Result, TrialTable
from sklearn_dsgas.search.trial_space import TrialSpace
from sklearn_dsgas.spaces import Architecture
from sklearn_dsgas.training import LoopOptions

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

SAMPLER_NAMES = ("random", "evolution", "tpe", "graphnas", "agnn")
IS_SAMPLER = HasMethods("sample_independent")
SHARED_STEP_FRACTION = 1 / 16
"""The share of a whole training that a trial with shared weights runs."""

TRIAL_SIZE = 50_000
"""The nodes plus edges on which a trial is calibrated and scored."""

Evaluate = Callable[[Architecture, Weights, float], tuple[float, Weights]]
"""Trains an architecture from given weights, for a share of the steps, and scores it."""


class Outcome(NamedTuple):
    """What a trial gave; a failed one has no score and an error."""

    score: float
    weights: Weights
    seconds: float
    error: str | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class Trials(Searcher):
    """Train and score one architecture after another, then train the best one afresh.

    It needs Optuna. A trial that fails is recorded in the estimator's ``trials_``, and the
    search goes on. The estimator's ``n_jobs`` trials run at once.

    Parameters
    ----------
    sampler : {"random", "evolution", "tpe", "graphnas", "agnn"} or Optuna sampler, default="tpe"
        ``"evolution"`` is Optuna's NSGA-II, with crossover and mutation. The last two are
        `GraphNASSampler` and `AGNNSampler`.
    n_trials : int or None, default=20
    timeout : float, optional
        Start no more trials after so many seconds.
    round_size : int, default=4
        So many trials are proposed together, whatever ``n_jobs`` is, so that it does not
        change which are tried. With a `timeout`, a round has ``n_jobs`` trials.
    share_weights : bool, default=True
        Start each trial from the weights of earlier rounds that have the same name and
        shape, and train it for a sixteenth of the steps.
    scoring : callable, optional
        Called as ``scoring(fitted_transformer, X)``, with `X` as `Graphs` or as all the
        `Nodes`; higher is better. If it takes a third argument and ``fit`` got `y`, it gets that
        `X` and `y`. By default the transformer's label-free ``score``, on a part.
    start : Architecture, optional
        The first trial, as far as the space offers its choices.

    See Also
    --------
    AutoGNNSpace : A space whose widths and depths only trials can choose.

    References
    ----------
    Akiba, Sano, Yanase, Ohta and Koyama, "Optuna: A Next-generation Hyperparameter Optimization
    Framework", KDD 2019.
    """

    sampler: "str | BaseSampler" = "tpe"
    n_trials: int | None = 20
    timeout: float | None = None
    round_size: int = 4
    share_weights: bool = True
    scoring: Callable[..., float] | None = None
    start: Architecture | None = None

    _parameter_constraints: ClassVar[Constraints] = {
        "sampler": [StrOptions(set(SAMPLER_NAMES)), IS_SAMPLER],
        "n_trials": [Interval(Integral, 1, None, closed="left"), None],
        "timeout": [Interval(Real, 0, None, closed="neither"), None],
        "round_size": [Interval(Integral, 1, None, closed="left")],
        "share_weights": ["boolean"],
        "scoring": [callable, None],
        "start": [Architecture, None],
    }

    def check(self) -> None:
        """Raise an error that names the first invalid parameter."""
        super().check()
        if self.n_trials is None and self.timeout is None:
            raise ValueError("Trials needs a budget: set n_trials or timeout.")

    def user_scorer(self) -> Callable[..., float] | None:
        """Return `scoring`."""
        return self.scoring

    def run(self, problem: Problem) -> Result:
        """Run the trials, and train the best architecture in full."""
        loop, objective = problem.loop, TrialObjective(replace(problem, loop=LoopOptions()))
        record = loop.checkpoint_folder, loop.run_key
        shared = choose_readout(problem, self.start)
        candidates = replace(problem.candidates, given=options_of(shared))
        best, table = self.choose(
            candidates, objective, problem.seed, problem.n_jobs, loop.verbose, record
        )
        result = NoSearch().train(problem, best, shared)[0]
        return replace(result, trials=table)

    def choose_with_labels(self, problem: LabelledProblem) -> tuple[Architecture, TrialTable]:
        """Score each trial by its validation loss. Trials are short, and share no weights."""
        if self.scoring:
            raise ValueError(
                "With labels, the validation loss scores the trials. Leave out scoring."
            )
        space, left = problem.space, max(problem.deadline - time.monotonic(), 1e-9)
        timeout = min(left, self.timeout or math.inf)
        searcher = replace(
            self,
            share_weights=False,
            start=self.start or space.architecture(space.starts()[0]),
            timeout=timeout if math.isfinite(timeout) else None,
        )
        candidates, evaluate = (
            TrialSpace(space, (), 1, space.settings()),
            partial(_validate, problem),
        )
        return searcher.choose(candidates, evaluate, problem.seed, problem.n_jobs, problem.verbose)

    def choose(
        self,
        candidates: TrialSpace,
        evaluate: Evaluate,
        seed: int,
        n_jobs: int | None = None,
        verbose: int = 0,
        record: tuple[str | PathLike[str] | None, str | None] = (None, None),
    ) -> tuple[Architecture, TrialTable]:
        """Return the best architecture, and the table of all trials.

        Parameters
        ----------
        candidates : TrialSpace
        evaluate : callable
            See `Evaluate`.
        seed : int
        n_jobs, verbose : int, optional
        record : tuple of folder and key, optional
            Where finished trials are kept, so that a killed search can go on.
        """
        from sklearn_dsgas.search.samplers import Study

        sampler = deepcopy(self.sampler)  # It gathers state, and parameters must not change.
        study = Study(sampler, candidates.options, seed, self.round_size)
        if self.start:
            study.enqueue(candidates.parameters(self.start))
        attempt = joblib.Memory(record[0], verbose=0).cache(_attempt, ignore=["evaluate", "shared"])
        step_fraction = SHARED_STEP_FRACTION if self.share_weights else 1.0
        size = joblib.effective_n_jobs(n_jobs) if self.timeout else self.round_size
        size = 1 if study.is_exhaustive else size
        rows: list[dict[str, object]] = []
        ranked: list[tuple[Architecture, Outcome]] = []
        shared: Weights = {}
        started = time.monotonic()
        bar = tqdm(total=self.n_trials, desc="Trials", unit="trial", disable=not verbose)
        with bar, parallel(n_jobs) as run:
            while count := min(size, self.n_trials - len(rows) if self.n_trials else size):
                asked = [study.ask() for _ in range(count)]
                tried = [candidates.architecture(trial.params) for trial in asked]
                outcomes = list(
                    run(
                        delayed(attempt)(
                            evaluate, a, shared, step_fraction, (record[1], trial.number)
                        )
                        for a, trial in zip(tried, asked, strict=True)
                    )
                )
                elapsed = time.monotonic() - started
                for trial, architecture, outcome in zip(asked, tried, outcomes, strict=True):
                    study.tell(trial, outcome.score)
                    ranked.append((architecture, outcome._replace(weights={})))
                    rows.append(_row(candidates, architecture, outcome, elapsed))
                if self.share_weights:
                    for outcome in sorted(outcomes, key=lambda o: o.score if o.weights else 0):
                        shared = shared | outcome.weights  # The better trial's weights win.
                bar.update(count)
                if study.exhausted or (self.timeout and elapsed >= self.timeout):
                    break
        if all(outcome.error for _, outcome in ranked):
            raise RuntimeError(f"All {len(rows)} trials failed, the first with {rows[0]['error']}")
        ranks = rankdata([math.inf if o.error else -o.score for _, o in ranked], "min")
        table = {key: [row[key] for row in rows] for key in rows[0]}
        return ranked[ranks.argmin()][0], {"rank_score": ranks.tolist(), **table}


@dataclass(frozen=True, eq=False)
class TrialObjective:
    """Trains and scores architectures, in this process or another; see `Evaluate`."""

    problem: Problem

    def __call__(
        self, architecture: Architecture, inherited: Weights, step_fraction: float
    ) -> tuple[float, Weights]:
        """Return the score and the trained weights."""
        problem, store = self.problem, self.problem.data.store
        typical = typical_samples(store, problem.seed, TRIAL_SIZE)
        result, weights = NoSearch().train(
            problem,
            architecture,
            sample=typical,
            inherited=inherited,
            step_fraction=step_fraction,
        )
        if problem.scorer:
            score = problem.scorer(result)
        else:
            score = label_free_score(result.model, store.batch(typical), problem.level.name)
        return score, {key: weight.cpu() for key, weight in weights.items()}


def _validate(
    problem: LabelledProblem, architecture: Architecture, inherited: Weights, step_fraction: float
) -> tuple[float, Weights]:
    return -float(problem.trial(architecture).mean()), {}


def _attempt(
    evaluate: Evaluate,
    architecture: Architecture,
    shared: Weights,
    step_fraction: float,
    key: object,
) -> Outcome:
    """Run a trial, as a function whose result joblib can store under `key`."""
    started = time.perf_counter()
    try:
        score, weights = evaluate(architecture, shared, step_fraction)
        if not math.isfinite(score):
            raise FloatingPointError(f"The score is {score}.")
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        return Outcome(math.nan, {}, time.perf_counter() - started, cause)
    return Outcome(float(score), weights, time.perf_counter() - started)


def _row(
    candidates: TrialSpace, architecture: Architecture, outcome: Outcome, elapsed: float
) -> dict[str, object]:
    parameters = candidates.parameters(architecture)
    return {
        "score": outcome.score,
        "fit_time": outcome.seconds,
        "elapsed": elapsed,
        "error": outcome.error,
        "architecture": architecture.to_json(),
        "params": parameters,
        **{f"param_{name}": parameters.get(name) for name in candidates.options},
    }
