"""Let a killed search go on where it stopped."""

import json
import zipfile
from collections import Counter, OrderedDict
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import torch
from skorch import NeuralNet
from skorch.callbacks import Callback
from skorch.history import History
from torch.optim.lr_scheduler import LRScheduler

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

    def on_train_begin(self, net: NeuralNet, **kwargs: object) -> None:
        """Load the last finished epoch, if there is one."""
        if not (path := self._path(net)).exists():
            return
        try:
            with zipfile.ZipFile(path) as archive:
                if archive.testzip():  # torch does not check.
                    raise ValueError("A checksum is wrong.")
            state = torch.load(path, "cpu", weights_only=True)
            net.module_.load_state_dict(state["module"])
        except Exception as error:
            raise ValueError(
                f"The checkpoint {path} is damaged. Delete it to start again."
            ) from error
        net.optimizer_.load_state_dict(state["optimizer"])
        net.history = History(json.loads(state["history"]))
        for parameter, trained in zip(net.module_.parameters(), state["trained"], strict=True):
            parameter.requires_grad = trained
        for (_, callback), saved in zip(net.callbacks_, state["callbacks"], strict=True):
            for name, value in saved.items():
                if isinstance(own := getattr(callback, name, None), LRScheduler):
                    own.load_state_dict(value)
                else:
                    setattr(callback, name, value)

    def on_epoch_end(self, net: NeuralNet, **kwargs: object) -> None:
        """Save the weights, the logits, their Adam states, the history and the callbacks' state."""
        state = {
            "module": net.module_.state_dict(),
            "optimizer": net.optimizer_.state_dict(),
            "history": json.dumps(net.history.to_list(), default=float),
            "trained": [parameter.requires_grad for parameter in net.module_.parameters()],
            "callbacks": [_state_of(callback) for _, callback in net.callbacks_],
        }
        with replacing(self._path(net)) as partial:
            torch.save(state, partial)

    def _path(self, net: NeuralNet) -> Path:
        return Path(self.folder) / f"search-{net.run_key}.pt"


def unnamed(callback: Callback | tuple[str, Callback]) -> Callback:
    """Return a callback that skorch may have been given as a pair with its name."""
    return callback[-1] if isinstance(callback, tuple | list) else callback


def _state_of(callback: Callback) -> dict[str, object]:
    """Return what a callback has gathered, such as early stopping's count, as far as it is data."""
    fitted = {name: value for name, value in vars(callback).items() if name.endswith("_")}
    states = {n: v.state_dict() if isinstance(v, LRScheduler) else v for n, v in fitted.items()}
    return {name: state for name, state in states.items() if _is_data(state)}


def _is_data(value: object) -> bool:
    if type(value) in (dict, OrderedDict, Counter, list, tuple):
        items = value.values() if isinstance(value, dict) else value
        return isinstance(items, Iterable) and all(map(_is_data, items))
    return isinstance(value, torch.Tensor) or type(value) in (bool, int, float, str, type(None))
