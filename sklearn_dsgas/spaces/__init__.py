"""Slots and their options, as plain data."""

from sklearn_dsgas.spaces.architecture import Architecture
from sklearn_dsgas.spaces.autognn import AutoGNNSpace
from sklearn_dsgas.spaces.space import SearchSpace, Slots

SPACES = {"dsgas": SearchSpace(), "autognn": AutoGNNSpace()}

__all__ = ["SPACES", "Architecture", "AutoGNNSpace", "SearchSpace", "Slots"]
