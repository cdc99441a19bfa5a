"""One skorch loop that runs a list of phases."""

from sklearn_dsgas.training.checkpoint import Checkpoint, unnamed
from sklearn_dsgas.training.loop import train
from sklearn_dsgas.training.phase import Phase
from sklearn_dsgas.training.schedule import Schedule
from sklearn_dsgas.training.stopping import KeepBest

__all__ = ["Checkpoint", "KeepBest", "Phase", "Schedule", "train", "unnamed"]
