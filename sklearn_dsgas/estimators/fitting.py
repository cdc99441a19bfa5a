"""A transformer's fit: from its parameters to a `Problem`, and from the result to a model."""

import inspect
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_memory

from sklearn_dsgas.devices import resolve_device
from sklearn_dsgas.fingerprint import fingerprint
from sklearn_dsgas.graphs import GraphsLike, NodesLike
from sklearn_dsgas.levels import Samples
from sklearn_dsgas.models import FittedModel
from sklearn_dsgas.objectives import Pretext, pretexts_for
from sklearn_dsgas.objectives.labels import as_labels
from sklearn_dsgas.parameters import draw_seed, resolve
from sklearn_dsgas.search import Problem, Result, TrialTable, as_searcher
from sklearn_dsgas.spaces import SPACES
from sklearn_dsgas.training import History, LoopOptions
from sklearn_dsgas.version import __version__

if TYPE_CHECKING:
    from sklearn_dsgas.estimators.base import BaseTransformer

_NOT_IN_RESULT = ("memory", "n_jobs", "verbose")


class Fitted(NamedTuple):
    """A transformer's fitted attributes."""

    model: FittedModel
    history: History
    trials: TrialTable


@dataclass(frozen=True, eq=False)
class Fitting:
    """One call of ``fit``. It reads the estimator's parameters, and changes nothing there.

    Attributes
    ----------
    estimator : BaseTransformer
    samples : Graphs or Nodes
    labels : ndarray or None
        Kept only for a scorer of the user's that asks for them.
    position : bool or None
        As in `Level.prepare`.
    """

    estimator: "BaseTransformer"
    samples: Samples
    labels: np.ndarray | None
    position: bool | None

    @classmethod
    def of(
        cls,
        estimator: "BaseTransformer",
        X: GraphsLike | NodesLike,
        y: ArrayLike | None,
        position: bool | None,
    ) -> Self:
        """Read the arguments of ``fit``."""
        samples = estimator.level.samples(X)
        if y is not None and _takes_labels(as_searcher(estimator.search).user_scorer()):
            return cls(estimator, samples, as_labels(y, samples), position)
        return cls(estimator, estimator.level.context(samples), None, position)

    def run(self) -> Fitted:
        """Search, unless the estimator's ``memory`` has the result."""
        memory = self.estimator.memory
        is_stored = memory is not None or self._loop(None).checkpoint_folder is not None
        cached = check_memory(memory).cache(_search, ignore=["fitting"])
        return cached(self._key() if is_stored else None, self)

    def problem(self, key: str | None) -> Problem:
        """Encode the samples, and pose the problem; `key` names the run's checkpoint."""
        given, level, loop = self.estimator, self.estimator.level, self._loop(key)
        searcher = as_searcher(given.search)
        named = searcher.space_name(given.space) if isinstance(given.space, str) else given.space
        space = resolve(named, SPACES)
        readout = level.readouts[space.readout_name(given.readout)]
        space.check_used(readout.kinds)
        pretext, scoring = self._pretext(), searcher.user_scorer()
        unseeded_resume = loop.checkpoint_folder is not None and given.random_state is None
        seed = int(str(key)[:7], 16) if unseeded_resume else draw_seed(given.random_state)
        data = level.prepare(
            self.samples,
            enriched=given.features == "enriched",
            position=self.position,
            n_factors=given.k if readout.has_own_inputs else 0,
            max_epochs=given.max_epochs,
            batch_size=given.batch_size,
            rng=np.random.default_rng(seed),
            device=resolve_device(given.device),
        )
        settings = {name: getattr(given, name) for name in level.defaults}
        return Problem(
            level=level,
            data=data,
            space=space,
            readout=readout,
            pretext=pretext,
            k=given.k,
            batch_size=given.batch_size,
            seed=seed,
            pinned={name: np.array(v).item() for name, v in settings.items() if v != "auto"},
            factor_size=None if given.factor_size == "auto" else int(given.factor_size),
            loop=loop,
            n_jobs=given.n_jobs,
            scorer=partial(self._judge, scoring) if scoring else None,
        )

    def fitted(self, result: Result) -> Fitted:
        """Return a searcher's result as the estimator keeps it, on the CPU."""
        model = FittedModel(
            self.estimator.level,
            result.encoder,
            result.model.cpu(),
            result.fixed,
            result.settings,
            result.clarity,
        )
        return Fitted(model, result.history, result.trials)

    def _pretext(self) -> Pretext:
        level = self.estimator.level.name
        pretext = resolve(self.estimator.pretext, pretexts_for(level))
        if pretext.LEVEL not in (None, level):
            raise ValueError(
                f"{type(pretext).__name__} is a task for {pretext.LEVEL}, not for {level}. "
                f"Their tasks are {list(pretexts_for(level))}."
            )
        return pretext

    def _loop(self, key: str | None) -> LoopOptions:
        given = self.estimator
        return LoopOptions(given.callbacks or (), key, given.cuda_graphs, given.verbose)

    def _key(self) -> str:
        """Return a hash of all that decides the result."""
        given = self.estimator
        parameters = given.get_params(deep=False) | dict.fromkeys(_NOT_IN_RESULT)
        parameters["device"] = resolve_device(given.device).type
        # Callbacks read and change outside values, such as counters, while a fit runs.
        parameters["callbacks"] = fingerprint(given.callbacks, outside_values=False)
        is_scored = as_searcher(given.search).user_scorer()
        scored = (self.samples.ids, self.labels) if is_scored else None
        digest = given.level.packed(self.samples).digest()
        return fingerprint((given.level.name, __version__, digest, scored, parameters))

    def _judge(self, scoring: Callable[..., float], result: Result) -> float:
        """Call a user's scorer on a trial's model."""
        trial = copy(self.estimator).set_params(n_jobs=None)
        trial.model_, trial.history_, trial.trials_ = self.fitted(result)
        return scoring(trial, self.samples, *([] if self.labels is None else [self.labels]))


def _search(key: str | None, fitting: Fitting) -> Fitted:
    """Fit, as a function whose result joblib can store under `key`."""
    with torch.inference_mode(False), torch.enable_grad():
        return fitting.fitted(as_searcher(fitting.estimator.search).run(fitting.problem(key)))


def _takes_labels(scoring: Callable[..., float] | None) -> bool:
    try:
        return scoring is not None and bool(inspect.signature(scoring).bind(None, None, None))
    except TypeError, ValueError:
        return False
