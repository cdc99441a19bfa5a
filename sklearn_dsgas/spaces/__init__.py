"""Slots and their options, as plain data."""

from sklearn_dsgas.spaces.architecture import Architecture
from sklearn_dsgas.spaces.autognn import AutoGNNSpace
from sklearn_dsgas.spaces.pas import PASSpace
from sklearn_dsgas.spaces.slots import Kind, Slot, Slots
from sklearn_dsgas.spaces.space import ALL_INPUTS, LayerStyle, SearchSpace, Setting
from sklearn_dsgas.spaces.supervised import SupervisedSpace

SPACES = {"dsgas": SearchSpace(), "autognn": AutoGNNSpace(), "pas": PASSpace()}

__all__ = [
    "ALL_INPUTS",
    "SPACES",
    "Architecture",
    "AutoGNNSpace",
    "Kind",
    "LayerStyle",
    "PASSpace",
    "SearchSpace",
    "Setting",
    "Slot",
    "Slots",
    "SupervisedSpace",
]
