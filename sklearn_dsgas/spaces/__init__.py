"""Slots and their options, as plain data."""

from sklearn_dsgas.spaces.architecture import Architecture
from sklearn_dsgas.spaces.space import REACHES, SPACES, SearchSpace, Slots

__all__ = ["REACHES", "SPACES", "Architecture", "SearchSpace", "Slots"]
