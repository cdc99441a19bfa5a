"""Optuna's samplers and the two controllers, by name, behind ask and tell."""

import logging
import math
from collections.abc import Mapping, Sequence

from sklearn_dsgas.extras import extra
from sklearn_dsgas.search.controllers import AGNNSampler, GraphNASSampler
from sklearn_dsgas.spaces import Setting

with extra("search"):
    import optuna


class Study:
    """An Optuna study that maximises over categorical parameters.

    Parameters
    ----------
    sampler : str or Optuna sampler
    options : dict of str to sequence
    seed : int
    round_size : int
        The number of trials that are asked for before any is told.

    Attributes
    ----------
    is_exhaustive : bool
        Whether the sampler lists the options, and so would repeat itself to fill a last round.
    exhausted : bool
        Whether it has come to the end.
    """

    def __init__(
        self,
        sampler: "str | optuna.samplers.BaseSampler",
        options: Mapping[str, Sequence[Setting]],
        seed: int,
        round_size: int,
    ) -> None:
        categorical = optuna.distributions.CategoricalDistribution
        self.distributions: dict[str, optuna.distributions.BaseDistribution] = {
            name: categorical(values) for name, values in options.items()
        }
        if isinstance(sampler, str):
            sampler = _make(sampler, seed, max(round_size, 2))
        # Optuna announces each new study, and a fit is silent by default.
        logger = logging.getLogger("optuna.storages._in_memory")
        logger.addFilter(silence := lambda record: False)
        self.study = optuna.create_study(sampler=sampler, direction="maximize")
        logger.removeFilter(silence)
        # A sampler that has tried everything calls stop, which Optuna allows only in optimize.
        self.exhausted = False
        vars(self.study)["stop"] = lambda: setattr(self, "exhausted", True)
        self.is_exhaustive = isinstance(
            sampler, optuna.samplers.GridSampler | optuna.samplers.BruteForceSampler
        )

    def enqueue(self, parameters: dict[str, Setting]) -> None:
        """Fix some parameters of the next trial."""
        self.study.enqueue_trial(parameters)

    def ask(self) -> optuna.Trial:
        """Propose a trial."""
        return self.study.ask(self.distributions)

    def tell(self, trial: optuna.Trial, score: float) -> None:
        """Report a trial's score, which is NaN if it failed."""
        if math.isnan(score):
            self.study.tell(trial, state=optuna.trial.TrialState.FAIL)
        else:
            self.study.tell(trial, score)


def _make(name: str, seed: int, population: int) -> optuna.samplers.BaseSampler:
    match name:
        case "random":
            return optuna.samplers.RandomSampler(seed)
        case "evolution":
            return optuna.samplers.NSGAIISampler(population_size=population, seed=seed)
        case "tpe":
            return optuna.samplers.TPESampler(n_startup_trials=2 * population, seed=seed)
    return {"graphnas": GraphNASSampler, "agnn": AGNNSampler}[name](seed)
