"""Let a killed search go on where it stopped."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from skorch.callbacks import Callback
from skorch.history import History

from sklearn_dsgas.files import replacing


class Checkpoint(Callback):
    """Save the search after every epoch, and resume it when the same fit is run again.

    The result is the model that an unbroken run gives. Each combination of graphs and
    parameters has its own file, so the folds of a cross-validation can share a folder.
    With ``random_state=None``, the seed too follows from that combination.

    Parameters
    ----------
    folder : path-like
        Where the files go. They are for resuming only; keep models with `save`.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = folder

    def on_train_begin(self, net: Any, **kwargs: Any) -> None:
        """Load the last finished epoch, if there is one."""
        if self._path(net).exists():
            state = torch.load(self._path(net), net.device, weights_only=True)
            net.module_.load_state_dict(state["module"])
            net.optimizer_.load_state_dict(state["optimizer"])
            net.history = History(json.loads(state["history"]))

    def on_epoch_end(self, net: Any, **kwargs: Any) -> None:
        """Save the weights, the logits, their Adam states and the history."""
        state = {
            "module": net.module_.state_dict(),
            "optimizer": net.optimizer_.state_dict(),
            "history": json.dumps(net.history.to_list(), default=float),
        }
        with replacing(self._path(net)) as partial:
            torch.save(state, partial)

    def _path(self, net: Any) -> Path:
        return Path(self.folder) / f"search-{net.run_key}.pt"
