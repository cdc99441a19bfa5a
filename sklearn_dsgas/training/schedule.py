"""Which samples each step sees, and how many steps there are."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from sklearn_dsgas.graphs import cut

MAX_BATCH_SIZE = 300_000
"""Nodes plus edges that a batch is meant to hold at most, on average."""
AUTO_STEPS = 150
"""The steps that ``max_epochs="auto"`` aims for, where batches are light."""
AUTO_WORK = 6_000_000
"""The nodes plus edges that all those steps may hold together."""
AUTO_EPOCHS = 40
"""A small collection needs no more passes than this."""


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
    """

    sizes: np.ndarray
    batch_size: int
    max_epochs: int | str
    seed: int
    generator: torch.Generator

    @property
    def n_batches(self) -> int:
        """The batches in an epoch, but for any that must be cut further."""
        needed = max(len(self.sizes) / self.batch_size, self.sizes.sum() / MAX_BATCH_SIZE)
        return min(math.ceil(needed), len(self.sizes))

    @property
    def n_epochs(self) -> int:
        """The number of passes."""
        if not isinstance(self.max_epochs, str):
            return self.max_epochs
        affordable = min(AUTO_STEPS / self.n_batches, AUTO_WORK / self.sizes.sum(), AUTO_EPOCHS)
        return max(round(affordable), 1)

    def start(self, epoch: int) -> list[np.ndarray]:
        """Seed the generator for an epoch, and return the positions in each of its batches."""
        rng = np.random.default_rng([self.seed, epoch])
        self.generator.manual_seed(int(rng.integers(2**62)))
        batches = np.array_split(rng.permutation(len(self.sizes)), self.n_batches)
        return [
            index[run] for index in batches for run in cut(self.sizes[index], 2 * MAX_BATCH_SIZE)
        ]
