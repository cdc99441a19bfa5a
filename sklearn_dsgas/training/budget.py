"""How long a network trains on labels."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from sklearn_dsgas.training.schedule import Schedule

EPOCHS, LEAST_STEPS = 30, 150
"""``max_epochs="auto"`` makes so many passes, or more to take so many steps."""
MOST_WORK = 20_000_000
"""But all its steps hold no more nodes plus edges than this, unless one epoch does."""
TRIAL_STEPS, TRIAL_SHARES = 150, (0.1, 0.3)
"""A trial takes so many steps, but stays between these shares of a whole training."""


@dataclass(frozen=True)
class Budget:
    """The batches and the passes of one training.

    Attributes
    ----------
    batch_size : int
    max_epochs : int or "auto"
    step_fraction : float, default=1.0
    """

    batch_size: int
    max_epochs: int | str
    step_fraction: float = 1.0

    def schedule(self, sizes: np.ndarray, seed: int, generator: torch.Generator) -> Schedule:
        """Return the schedule for samples that hold so many nodes plus edges."""
        one = Schedule(sizes, self.batch_size, 1, seed, generator, step_fraction=self.step_fraction)
        wanted = max(EPOCHS, math.ceil(LEAST_STEPS / one.n_batches))
        automatic = min(wanted, math.ceil(MOST_WORK / max(sizes.sum(), 1)))
        return replace(one, max_epochs=automatic if self.max_epochs == "auto" else self.max_epochs)

    def trial(self, sizes: np.ndarray) -> Self:
        """Return the budget of one trial."""
        whole = self.schedule(sizes, 0, torch.Generator())
        return replace(
            self, step_fraction=float(np.clip(TRIAL_STEPS / whole.n_steps, *TRIAL_SHARES))
        )
