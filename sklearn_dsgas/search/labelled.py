"""What a searcher is given when there are labels (Algorithm 2)."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from sklearn_dsgas.devices import has_fast_bfloat16
from sklearn_dsgas.levels import Store
from sklearn_dsgas.nn import Batch, Blueprint, Predictor, ReadoutStyle, Seeded, SuperNetwork
from sklearn_dsgas.objectives.targets import Targets
from sklearn_dsgas.objectives.validation import calibrate, losses
from sklearn_dsgas.spaces import Architecture, Kind, Slots, SupervisedSpace
from sklearn_dsgas.spaces.supervised import WIDTHS
from sklearn_dsgas.training import (
    Budget,
    History,
    KeepBest,
    LoopOptions,
    Pace,
    Phase,
    Schedule,
    train,
)

DECAY_EPOCHS, SLOW_DECAY = 10, 0.2
"""Weight decay forgets a layer's matrices in so many epochs, and the other weights more slowly."""
MAX_TRIALS = 10
START_LEAD = 0.2
"""In a mixture, the starting option's logit is this far ahead, so that it wins a tie."""
CALIBRATION_SIZE, PASS_SIZE = 200_000, 40_000
"""The nodes plus edges that the last statistics are measured on, and that validation takes."""

Sampler = Callable[[SuperNetwork, torch.Generator], AbstractContextManager[None]]


class Mixing(NamedTuple):
    """How the mixtures learn from the validation part; `sampler` is entered round each pass."""

    learning_rate: float
    sampler: Sampler = lambda network, generator: nullcontext()


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelledProblem:
    """The labelled samples, the space and the budget of one fit.

    Attributes
    ----------
    store : Store
        First `n_train` samples for training, then those for validation.
    targets : Targets
        In the same order.
    space : SupervisedSpace
    budget : Budget
    patience : int or None
    deadline : float
        When the search must end, on the clock of ``time.monotonic``.
    """

    store: Store
    targets: Targets
    n_train: int
    space: SupervisedSpace
    budget: Budget
    learning_rate: float
    seed: int
    patience: int | None = None
    deadline: float = math.inf
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def n_trials(self) -> int:
        """How many architectures the validation part can tell apart: 2 with 20 samples."""
        return min(math.isqrt(self.targets[self.n_train :].evidence // 5), MAX_TRIALS)

    @property
    def prior(self) -> Tensor:
        """The best constant outputs, of shape (n_tasks, n_outputs)."""
        return self.targets.HEAD.prior(self.targets.values, self.targets.weights)

    @property
    def is_late(self) -> bool:
        """Whether time is up."""
        return time.monotonic() >= self.deadline

    def within(self, share: float) -> Self:
        """Return the problem with a share of the time that is left."""
        now = time.monotonic()
        return replace(self, deadline=now + share * (self.deadline - now))

    def trial(self, architecture: Architecture) -> np.ndarray:
        """Train for a trial's budget, and return each validation sample's loss."""
        predictor = self.build(architecture)
        self.train(predictor, self.budget.trial(self.store.sizes[: self.n_train]))
        outputs, held_out = self.held_out(predictor), self.targets[self.n_train :]
        return losses(calibrate(outputs, held_out, self.prior)(outputs), held_out)

    def build(self, architecture: Architecture, mixed: tuple[Kind, ...] = ()) -> Predictor:
        """Return an untrained network, with all options in the slots of some kinds."""
        offered = self.space.slots(architecture.n_layers)
        given = {slot: row for slot, row in architecture.choices.items() if slot in offered}
        if architecture.k != 1 or given.keys() != offered.keys() | architecture.choices.keys():
            raise ValueError(
                f"With labels, an architecture has one choice in each of the slots {[*offered]}, "
                f"as a fitted architecture_ does. Got\n{architecture}"
            )
        for slot, [option] in given.items():
            if option not in offered[slot]:
                raise ValueError(f"These data have no {option!r} for {slot}, only {offered[slot]}.")
        slots = Slots(
            slot if slot.kind in mixed else replace(slot, options=tuple(given[slot.name]))
            for slot in offered.all
        )
        readout = ReadoutStyle.POOLED if self.space.pools else ReadoutStyle.NODES
        d = int(architecture.settings.get("hidden_size", WIDTHS[1]))
        blueprint = Blueprint(slots, 1, d, self.store.layout, self.space.style, readout)
        prior = self.prior.flatten()
        with Seeded(torch.Generator().manual_seed(self.seed)):
            predictor = Predictor(blueprint, len(prior))
        predictor.last.bias.data.copy_(prior)
        predictor.network.choose(given, lead=START_LEAD)
        return predictor.to(self.store.device, torch.float32)

    def train(
        self,
        predictor: Predictor,
        budget: Budget | None = None,
        *,
        mixing: Mixing | None = None,
        is_watched: bool = False,
    ) -> History:
        """Train a network in place, and leave it in evaluation mode.

        Parameters
        ----------
        predictor : Predictor
        budget : Budget, optional
            By default the whole.
        mixing : Mixing, optional
        is_watched : bool, default=False
            Whether to record the validation loss after each epoch, and to use `patience`.
        """
        store, network = self.store, predictor.network
        generator, sizes = torch.Generator(store.device), store.sizes[: self.n_train]
        schedule = (budget or self.budget).schedule(sizes, self.seed, generator)
        typical = store.batch(_some(sizes, self.seed))
        network.calibrate(typical)

        valid_loss = partial(self.valid_loss, predictor)

        def describe() -> dict[str, object]:
            return {"valid_loss": valid_loss()} if is_watched else {}

        stoppers = [KeepBest(valid_loss(), self.patience)] if is_watched and self.patience else []
        pace = Pace(time.monotonic(), self.deadline)
        options = LoopOptions(stoppers, verbose=self.verbose * is_watched, pace=pace)
        phases = self._phases(predictor, schedule, mixing)
        history = train(predictor, phases, store, schedule, describe, options)
        network.freeze(typical)
        predictor.eval()
        return history

    def valid_loss(self, predictor: Predictor) -> float:
        """Return the mean loss on the validation part."""
        return float(losses(self.held_out(predictor), self.targets[self.n_train :]).mean())

    @torch.no_grad()
    def held_out(self, predictor: Predictor) -> Tensor:
        """Return the validation part's outputs, of shape (n, n_tasks, n_outputs), on the CPU."""
        index, was_training = np.arange(self.n_train, len(self.store)), predictor.training
        runs = np.array_split(
            index, min(self.store.sizes[index].sum() // PASS_SIZE + 1, len(index))
        )
        outputs = torch.cat([predictor.eval()(self.store.batch(run)) for run in runs])
        predictor.train(was_training)
        return outputs.view(len(index), self.targets.values.shape[1], -1).cpu()

    def _phases(
        self, predictor: Predictor, schedule: Schedule, mixing: Mixing | None
    ) -> list[Phase]:
        """Return the weights' step on the training part, and the mixtures' on validation."""
        device, network = self.store.device, predictor.network
        values = torch.tensor(self.targets.values, device=device)
        weights = torch.tensor(self.targets.weights, dtype=torch.float32, device=device)
        coarse = device.type == "cpu" and has_fast_bfloat16(device)
        validation = np.arange(self.n_train, len(self.store))

        def loss(batch: Batch) -> Tensor:
            with mixing.sampler(network, schedule.generator) if mixing else nullcontext():
                outputs = predictor(replace(batch, coarse=coarse))
            outputs = outputs.view(len(outputs), values.shape[1], -1)
            return self.targets.HEAD.losses(
                outputs, values[batch.index], weights[batch.index]
            ).mean()

        def some_validation(index: np.ndarray) -> np.ndarray:
            return np.random.default_rng(index[:8]).permutation(validation)[: len(index) // 2 + 2]

        square = (network.blueprint.hidden_size,) * 2
        matrices = [p for p in network.stages.parameters() if p.shape == square]
        apart = {*matrices, *network.logits.values()}
        others = [p for p in predictor.parameters() if p not in apart]
        decay = 1 / (DECAY_EPOCHS * schedule.n_batches)
        phases = [
            Phase(
                "train",
                loss,
                others,
                self.learning_rate,
                decay=SLOW_DECAY * decay,
                matrices=matrices,
                matrix_decay=decay,
            )
        ]
        if mixing:
            logits = [*network.logits.values()]
            phases.append(Phase("search", loss, logits, mixing.learning_rate, some_validation))
        return phases


def _some(sizes: np.ndarray, seed: int) -> np.ndarray:
    order = np.random.default_rng(seed).permutation(len(sizes))
    return order[: max(np.searchsorted(sizes[order].cumsum(), CALIBRATION_SIZE), 32)]
