"""The training loop, on skorch so that its callbacks work."""

import math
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
from sklearn_dsgas.training.phase import Phase
from sklearn_dsgas.training.progress import Progress
from sklearn_dsgas.training.schedule import Schedule
from sklearn_dsgas.training.step import EagerStep, StaticStep

History = list[dict[str, object]]
"""One record an epoch."""


@dataclass(frozen=True)
class LoopOptions:
    """How a training runs, apart from what it trains.

    Attributes
    ----------
    callbacks : sequence of skorch callbacks
        They are copied, since they gather state.
    run_key : str, optional
        Names this run's `Checkpoint` file.
    static : bool, default=False
        Pad batches to a few shapes, and on CUDA replay the steps as CUDA graphs.
    verbose : int, default=0
        Above zero, show a progress bar.
    """

    callbacks: Sequence[Callback] = ()
    run_key: str | None = None
    static: bool = False
    verbose: int = 0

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
    net = _PhasedNet(
        module, phases, store, schedule, describe, options.static, callbacks, options.verbose
    )
    net.run_key = options.run_key
    trained = {parameter for phase in phases for parameter in phase.parameters}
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
        self.interrupt_: KeyboardInterrupt | None = None

    def get_default_callbacks(self) -> list[tuple[str, Callback]]:
        return [("epoch_timer", EpochTimer())]

    def initialize_optimizer(self, *args: object, **kwargs: object) -> Self:
        captured = self.static and self.store.device.type == "cuda"
        # A captured step reads the rate from a tensor, which schedulers update in place.
        rate = partial(torch.tensor, device=self.store.device) if captured else float
        groups = [{"params": p.parameters, "lr": rate(p.learning_rate)} for p in self.phases]
        self.optimizer_ = torch.optim.Adam(groups, fused=True, capturable=captured)
        # Warm-up steps run uncaptured on purpose.
        vars(self.optimizer_)["_warned_capturable_if_run_uncaptured"] = True
        self.steps_: list[EagerStep] = [
            StaticStep(partial(self._update, phase), self.store, self.schedule.generator, phase)
            if self.static
            and phase.replayable
            and isinstance(self.store, GraphStore)
            and self.store.is_dense
            else EagerStep(partial(self._update, phase), self.store)
            for phase in self.phases
        ]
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
            if not any(stopper.misses_ >= stopper.patience for stopper in stoppers):
                self.interrupt_ = interrupt

    def run_single_epoch(self, iterator: Schedule | None, **kwargs: object) -> None:
        if iterator is None:
            return
        steps = []
        for index in iterator.start(len(self.history)):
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

    def train_step(self, batch: np.ndarray, **kwargs: object) -> Tensor:
        pairs = zip(self.phases, self.steps_, strict=True)
        return torch.stack([step(phase.select(batch)) for phase, step in pairs])

    def _update(self, phase: Phase, batch: Batch) -> Tensor:
        # Adam skips parameters with no gradient, so one optimiser serves all phases.
        self.optimizer_.zero_grad()
        resting = [
            p for o in self.phases if o is not phase for p in o.parameters if p.requires_grad
        ]
        for parameter in resting:
            parameter.requires_grad = False
        loss = phase.loss(replace(batch, generator=self.schedule.generator))
        if loss.requires_grad:  # A callback may have frozen all of this phase's parameters.
            loss.backward()
            named = (item for item in self.module_.named_parameters() if item[1].requires_grad)
            self.notify("on_grad_computed", named_parameters=TeeGenerator(named), batch=batch)
            self.optimizer_.step()
        for parameter in resting:
            parameter.requires_grad = True
        return loss.detach()
