"""Searchers: what is trained on which loss, and which architectures are tried.

The controllers need Optuna, so import them from ``sklearn_dsgas.search.controllers``.
"""

from sklearn_dsgas.search.designs import Designs
from sklearn_dsgas.search.dsgas import DSGAS
from sklearn_dsgas.search.gumbel import Gumbel
from sklearn_dsgas.search.routing import Router
from sklearn_dsgas.search.trials import SAMPLER, SAMPLERS, Trials, Weights

SEARCHES: dict[str, DSGAS | Trials] = {
    "dsgas": DSGAS(),
    "none": DSGAS(objective=None),
    "darts": DSGAS(objective="pretext", routing=False),
    "gumbel": Gumbel(),
    **{name: Trials(sampler=name) for name in SAMPLERS},
}

__all__ = [
    "DSGAS",
    "SAMPLER",
    "SAMPLERS",
    "SEARCHES",
    "Designs",
    "Gumbel",
    "Router",
    "Trials",
    "Weights",
]
