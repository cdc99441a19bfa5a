"""The training loop, on skorch so that its callbacks work."""

import math
import threading
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Self

import numpy as np
import torch
from skorch import NeuralNet
from skorch.callbacks import Callback, EarlyStopping, EpochTimer, InputShapeSetter
from skorch.callbacks.scoring import ScoringBase
from skorch.utils import TeeGenerator
from torch import Tensor, nn

from sklearn_dsgas.levels import GraphStore, Store
from sklearn_dsgas.nn import Batch
from sklearn_dsgas.training.checkpoint import Checkpoint, unnamed
from sklearn_dsgas.training.muon import Muon
from sklearn_dsgas.training.pace import Pace
from sklearn_dsgas.training.phase import Phase
from sklearn_dsgas.training.progress import Progress
from sklearn_dsgas.training.schedule import Schedule
from sklearn_dsgas.training.step import EagerStep, StaticStep

History = list[dict[str, object]]
"""One record an epoch."""
REPLAY_STEPS = 20
"""In a shorter training, capturing CUDA graphs costs as much as replaying them saves."""


@dataclass(frozen=True)
class LoopOptions:
    """How a training runs, apart from what it trains.

    Attributes
    ----------
    callbacks : sequence of skorch callbacks
        They are copied, since they gather state.
    run_key : str, optional
        Names this run's `Checkpoint` file.
    static : bool or "auto", default=False
        Pad batches to a few shapes, and on CUDA replay the steps as CUDA graphs.
    verbose : int, default=0
        Above zero, show a progress bar.
    pace : Pace, optional
        Sets the rates at each step; by default they are constant.
    """

    callbacks: Sequence[Callback] = ()
    run_key: str | None = None
    static: bool | str = False
    verbose: int = 0
    pace: Pace | None = None

    def is_static(self, device: torch.device, n_steps: int) -> bool:
        """Tell whether to pad and replay a training of so many steps."""
        if self.static != "auto":
            return bool(self.static)
        # A replay would skip a callback's work on the gradients, and threads spoil each other's
        # captures.
        is_alone = not self.callbacks and threading.current_thread() is threading.main_thread()
        return device.type == "cuda" and n_steps >= REPLAY_STEPS and is_alone

    @property
    def checkpoint_folder(self) -> str | PathLike[str] | None:
        """Where a `Checkpoint` among the callbacks keeps its files."""
        return next(
            (c.folder for c in map(unnamed, self.callbacks) if isinstance(c, Checkpoint)), None
        )


def train(
    module: nn.Module,
    phases: Sequence[Phase],
    store: Store,
    schedule: Schedule,
    describe: Callable[[], dict[str, object]] = dict,
    options: LoopOptions | None = None,
) -> History:
    """Run each phase in turn on every batch of every epoch.

    Parameters
    ----------
    module : Module
        Holds the parameters of all phases; callbacks see it as ``net.module_``. Its mode,
        training or evaluation, is left as it is.
    phases : sequence of Phase
        Each is one parameter group of ``net.optimizer_``.
    store : Store
    schedule : Schedule
    describe : callable, optional
        Returns more entries for an epoch's record.
    options : LoopOptions, optional

    Returns
    -------
    list of dict
        One record an epoch.
    """
    options = options or LoopOptions()
    callbacks = _arranged(
        [*deepcopy(options.callbacks), *([Progress()] if options.verbose else [])]
    )
    static = options.is_static(store.device, schedule.n_steps)
    net = _PhasedNet(module, phases, store, schedule, describe, static, callbacks, options.verbose)
    net.run_key, net.pace = options.run_key, options.pace
    trained = {parameter for phase in phases for parameter in (*phase.parameters, *phase.matrices)}
    frozen = [parameter for parameter in module.parameters() if not parameter.requires_grad]
    for parameter in module.parameters():
        parameter.requires_grad &= parameter in trained
    try:
        net.fit(schedule)
    finally:
        net.steps_ = []  # They refer back to the net, and would hold device memory until a GC.
    if net.interrupt_:
        raise net.interrupt_
    module.zero_grad()
    module.requires_grad_(True)
    for parameter in frozen:
        parameter.requires_grad = False
    return [{key: row[key] for key in row if key != "batches"} for row in net.history]


def _arranged(callbacks: list[Callback]) -> list[Callback]:
    """Refuse callbacks that can't work here, and put a `Checkpoint` after those that it saves."""
    for callback in map(unnamed, callbacks):
        if isinstance(callback, ScoringBase | InputShapeSetter):
            raise TypeError(
                f"skorch's {type(callback).__name__} needs a matrix X and labels y, which this "
                "training does not have. Monitor 'train_loss' or 'search_loss'."
            )
    return sorted(callbacks, key=lambda callback: isinstance(unnamed(callback), Checkpoint))


class _PhasedNet(NeuralNet):
    def __init__(
        self,
        module: nn.Module,
        phases: Sequence[Phase],
        store: Store,
        schedule: Schedule,
        describe: Callable[[], dict[str, object]],
        static: bool,
        callbacks: list[Callback],
        verbose: int,
    ) -> None:
        super().__init__(
            module,
            criterion=nn.Identity,  # Each phase has its own loss.
            lr=phases[0].learning_rate,
            max_epochs=schedule.n_epochs,
            batch_size=1,  # The schedule's length counts batches.
            callbacks=callbacks,
            verbose=verbose,
            device=store.device,
        )
        self.phases, self.store, self.schedule = phases, store, schedule
        self.describe, self.static = describe, static
        self.pace: Pace | None = None
        self.factor_, self.n_steps_ = 1.0, 0
        self.interrupt_: KeyboardInterrupt | None = None

    def get_default_callbacks(self) -> list[tuple[str, Callback]]:
        return [("epoch_timer", EpochTimer())]

    def initialize_optimizer(self, *args: object, **kwargs: object) -> Self:
        self.steps_: list[EagerStep] = [
            StaticStep(partial(self._update, phase), self.store, phase)
            if self.static
            and phase.replayable
            and isinstance(self.store, GraphStore)
            and self.store.is_dense
            else EagerStep(partial(self._update, phase), self.store)
            for phase in self.phases
        ]
        is_padded = any(isinstance(step, StaticStep) for step in self.steps_)
        captured = is_padded and self.store.device.type == "cuda"
        # A captured step reads the rate from a tensor, which schedulers update in place.
        rate = partial(torch.tensor, device=self.store.device) if captured else float
        groups = [
            {
                "params": p.parameters,
                "lr": rate(p.learning_rate),
                "weight_decay": p.decay / p.learning_rate,
            }
            for p in self.phases
        ]
        self.optimizer_ = torch.optim.AdamW(groups, fused=True, capturable=captured)
        self.muons_ = {phase: Muon(phase.matrices) for phase in self.phases if phase.matrices}
        # Warm-up steps run uncaptured on purpose.
        vars(self.optimizer_)["_warned_capturable_if_run_uncaptured"] = True
        return self

    def get_split_datasets(
        self, X: Schedule, y: None = None, **kwargs: object
    ) -> tuple[Schedule, None]:
        return X, None

    def get_iterator(self, dataset: Schedule | None, training: bool = False) -> Schedule | None:
        return dataset

    def fit_loop(self, X: Schedule, y: None = None, **kwargs: object) -> None:
        stoppers = [c for _, c in self.callbacks_ if isinstance(c, EarlyStopping)]
        try:
            # A callback may have loaded the epochs of an earlier run.
            super().fit_loop(X, epochs=self.max_epochs - len(self.history))
        except KeyboardInterrupt as interrupt:
            # skorch swallows Ctrl-C, because EarlyStopping raises the same exception.
            if self.factor_ and not any(s.misses_ >= s.patience for s in stoppers):
                self.interrupt_ = interrupt

    def run_single_epoch(self, iterator: Schedule | None, **kwargs: object) -> None:
        if iterator is None:
            return
        steps: list[Tensor] = []
        for index in iterator.start(len(self.history)):
            if not self._set_rates() and steps:
                break
            self.history.new_batch()
            self.notify("on_batch_begin", batch=index, training=True)
            steps.append(self.train_step(index))
            self.history.record_batch("train_batch_size", len(index))
            self.notify("on_batch_end", batch=index, training=True, loss=steps[-1][0])
        self.history.record("train_batch_count", len(steps))
        losses = torch.stack(steps).mean(0).tolist()  # The epoch's only wait for the device.
        for phase, loss in zip(self.phases, losses, strict=True):
            if not math.isfinite(loss):
                raise FloatingPointError(
                    f"The {phase.name} loss became {loss} in epoch {len(self.history)}. "
                    "Try a lower learning_rate."
                )
            self.history.record(f"{phase.name}_loss", loss)
        for key, value in self.describe().items():
            self.history.record(key, value)

    def on_epoch_begin(self, net: NeuralNet, **kwargs: object) -> None:
        if not self.factor_:  # Time is up.
            raise KeyboardInterrupt
        super().on_epoch_begin(net, **kwargs)

    def _set_rates(self) -> bool:
        """Follow the pace, if there is one; return whether there is time for a step."""
        if self.pace:
            self.factor_ = self.pace.factor(self.n_steps_, self.schedule.n_steps)
            self.n_steps_ += 1
            for group, phase in zip(self.optimizer_.param_groups, self.phases, strict=True):
                group["lr"] = self.factor_ * phase.learning_rate
        return self.factor_ > 0

    def train_step(self, batch: np.ndarray, **kwargs: object) -> Tensor:
        pairs = zip(self.phases, self.steps_, strict=True)
        return torch.stack([step(phase.select(batch)) for phase, step in pairs])

    def _update(self, phase: Phase, batch: Batch) -> Tensor:
        # Adam skips parameters with no gradient, so one optimiser serves all phases.
        self.optimizer_.zero_grad()
        others = (p for o in self.phases if o is not phase for p in (*o.parameters, *o.matrices))
        resting = [parameter for parameter in others if parameter.requires_grad]
        for parameter in resting:
            parameter.requires_grad = False
        loss = phase.loss(replace(batch, generator=self.schedule.generator))
        if loss.requires_grad:  # A callback may have frozen all of this phase's parameters.
            loss.backward()
            named = (item for item in self.module_.named_parameters() if item[1].requires_grad)
            self.notify("on_grad_computed", named_parameters=TeeGenerator(named), batch=batch)
            self.optimizer_.step()
            if muon := self.muons_.get(phase):
                muon.step(self.factor_ * phase.learning_rate, self.factor_ * phase.matrix_decay)
        for parameter in resting:
            parameter.requires_grad = True
        return loss.detach()
