"""Which samples each step sees, and how many steps there are."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from sklearn_dsgas.graphs import split_by_size
from sklearn_dsgas.spaces import Setting

MAX_BATCH_SIZE = 300_000
"""Nodes plus edges that a batch is meant to hold at most, on average."""
AUTO_WORK = 6_000_000
"""The nodes plus edges that all steps of ``max_epochs="auto"`` may hold together."""
AUTO_LEAST_BATCH = 24
"""That budget makes no batch smaller than this."""
AUTO_EPOCHS = 40
"""A small collection needs no more passes than this."""
SHORT_EPOCH = 4
"""The steps between two looks at the held-out samples."""


@dataclass(frozen=True, eq=False)
class Schedule:
    """Shuffled batches of nearly equal length.

    All of an epoch's randomness follows from the seed and the epoch's number, so that a
    resumed run goes on exactly as an unbroken one.

    Attributes
    ----------
    sizes : ndarray of shape (n_samples,)
        Each sample's nodes plus edges.
    batch_size : int
        The most samples in a batch.
    max_epochs : int or "auto"
    seed : int
    generator : torch.Generator
        What the losses draw from.
    auto_steps : int, default=150
        The steps that ``max_epochs="auto"`` aims for, where batches are light.
    step_fraction : float, default=1.0
        Run only this share of the steps.
    index : ndarray, optional
        The positions of the samples that `sizes` belongs to, if they are not all.
    max_steps : int, optional
        In place of whole passes, so many steps in epochs of `SHORT_EPOCH`.
    """

    sizes: np.ndarray
    batch_size: int
    max_epochs: Setting
    seed: int
    generator: torch.Generator
    auto_steps: int = 150
    step_fraction: float = 1.0
    index: np.ndarray | None = None
    max_steps: int | None = None

    def hold_out(self, max_steps: int) -> tuple[Self, np.ndarray]:
        """Return a short schedule that leaves out one batch, or a quarter, and those samples."""
        order = np.random.default_rng([self.seed, 0]).permutation(len(self.sizes))
        held_out, index = np.split(order, [len(order) // max(self.n_batches, 4)])
        return replace(self, sizes=self.sizes[index], index=index, max_steps=max_steps), held_out

    def __len__(self) -> int:
        return min(self.n_batches, SHORT_EPOCH) if self.max_steps else self.n_batches

    @property
    def n_batches(self) -> int:
        """The batches in an epoch, but for any that must be cut further."""
        batch_size = self.batch_size
        if self.max_epochs == "auto":  # Large graphs get smaller batches before fewer steps.
            affordable = AUTO_WORK / self.auto_steps / self.sizes.mean()
            batch_size = min(max(affordable, AUTO_LEAST_BATCH), batch_size)
        needed = max(len(self.sizes) / batch_size, self.sizes.sum() / MAX_BATCH_SIZE)
        return min(math.ceil(needed), len(self.sizes))

    @property
    def n_epochs(self) -> int:
        """The number of passes."""
        return math.ceil(self._passes * self.step_fraction)

    @property
    def n_steps(self) -> int:
        """The number of steps, but for batches that must be cut further."""
        return math.ceil(self._passes * self.step_fraction * len(self))

    @property
    def _passes(self) -> int:
        if not isinstance(self.max_epochs, str):
            return int(self.max_epochs)
        if self.max_steps:
            return min(math.ceil(self.max_steps / len(self)), AUTO_EPOCHS)
        affordable = min(
            self.auto_steps / self.n_batches, AUTO_WORK / self.sizes.sum(), AUTO_EPOCHS
        )
        return max(round(affordable), 1)

    def start(self, epoch: int) -> list[np.ndarray]:
        """Seed the generator for an epoch, counted from 1, and return each batch's positions."""
        rng = np.random.default_rng([self.seed, epoch])
        self.generator.manual_seed(int(rng.integers(2**62)))
        batches = np.array_split(rng.permutation(len(self.sizes)), self.n_batches)
        left = min(self._passes * self.step_fraction - epoch + 1, 1)
        batches = batches[: math.ceil(left * len(self))]
        runs = (
            own[run]
            for own in batches
            for run in split_by_size(self.sizes[own], 2 * MAX_BATCH_SIZE)
        )
        return [run if self.index is None else self.index[run] for run in runs]
