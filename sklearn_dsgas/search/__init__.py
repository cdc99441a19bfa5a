"""Searchers: what is trained on which loss."""

from sklearn_dsgas.search.dsgas import DSGAS
from sklearn_dsgas.search.routing import Router

SEARCHES = {
    "dsgas": DSGAS(),
    "none": DSGAS(objective=None),
    "darts": DSGAS(objective="pretext", routing=False),
}

__all__ = ["DSGAS", "SEARCHES", "Router"]
