"""One skorch loop that runs a list of phases."""

import warnings

with warnings.catch_warnings():
    # skorch imports torch-geometric, whose use of TorchScript is nothing that users can change.
    warnings.filterwarnings("ignore", "`torch.jit.script`")
    from skorch.callbacks import Callback

from sklearn_dsgas.training.budget import Budget
from sklearn_dsgas.training.checkpoint import Checkpoint
from sklearn_dsgas.training.loop import History, LoopOptions, train
from sklearn_dsgas.training.pace import Pace
from sklearn_dsgas.training.phase import Phase
from sklearn_dsgas.training.schedule import Schedule
from sklearn_dsgas.training.stopping import KeepBest

__all__ = [
    "Budget",
    "Callback",
    "Checkpoint",
    "History",
    "KeepBest",
    "LoopOptions",
    "Pace",
    "Phase",
    "Schedule",
    "train",
]
