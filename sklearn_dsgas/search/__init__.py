"""Searchers: what is trained on which loss, and which architectures are tried.

The controllers need Optuna, so import them from ``sklearn_dsgas.search.controllers``.
"""

from sklearn_dsgas.search.dsgas import DSGAS
from sklearn_dsgas.search.gumbel import Gumbel
from sklearn_dsgas.search.routing import Router
from sklearn_dsgas.search.trial_space import TrialSpace
from sklearn_dsgas.search.trials import IS_SAMPLER, SAMPLER_NAMES, Trials, Weights

SEARCHES: dict[str, DSGAS | Trials] = {
    "dsgas": DSGAS(),
    "none": DSGAS(objective=None),
    "darts": DSGAS(objective="pretext", routing=False),
    "gumbel": Gumbel(),
    **{name: Trials(sampler=name) for name in SAMPLER_NAMES},
}

__all__ = [
    "DSGAS",
    "IS_SAMPLER",
    "SAMPLER_NAMES",
    "SEARCHES",
    "Gumbel",
    "Router",
    "TrialSpace",
    "Trials",
    "Weights",
]
