"""Searchers: what is trained on which loss, and which architectures are tried.

The controllers need Optuna, so import them from ``sklearn_dsgas.search.controllers``.
"""

from typing import TYPE_CHECKING

from sklearn_dsgas.parameters import resolve
from sklearn_dsgas.search.base import Searcher
from sklearn_dsgas.search.darts import DARTS, Gumbel
from sklearn_dsgas.search.dsgas import DSGAS
from sklearn_dsgas.search.gasso import GASSO
from sklearn_dsgas.search.gradient import FixedArchitecture, NoSearch
from sklearn_dsgas.search.labelled import LabelledProblem
from sklearn_dsgas.search.problem import Problem, Result, TrialTable
from sklearn_dsgas.search.trial_space import TrialSpace
from sklearn_dsgas.search.trials import IS_SAMPLER, SAMPLER_NAMES, Trials
from sklearn_dsgas.spaces import Architecture

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

SEARCHES: dict[str, Searcher] = {
    "dsgas": DSGAS(),
    "none": NoSearch(),
    "darts": DARTS(),
    "gumbel": Gumbel(),
    "gasso": GASSO(),
    **{name: Trials(sampler=name) for name in SAMPLER_NAMES},
}


def as_searcher(search: "str | Searcher | Architecture | BaseSampler") -> Searcher:
    """Return the checked searcher that an estimator's ``search`` stands for."""
    if isinstance(search, Architecture):
        return FixedArchitecture(search)
    return resolve(
        search if isinstance(search, str | Searcher) else Trials(sampler=search), SEARCHES
    )


__all__ = [
    "DARTS",
    "DSGAS",
    "GASSO",
    "IS_SAMPLER",
    "SAMPLER_NAMES",
    "SEARCHES",
    "Gumbel",
    "LabelledProblem",
    "NoSearch",
    "Problem",
    "Result",
    "Searcher",
    "TrialSpace",
    "TrialTable",
    "Trials",
    "as_searcher",
]
