"""A learning rate that rises and then falls to zero, by the steps or by the clock."""

import time
from dataclasses import dataclass

WARM_UP = 0.1
"""The share of a training during which the rate rises."""


@dataclass(frozen=True)
class Pace:
    """Where time is short, the rate falls sooner, so that a training that is cut still settles.

    Attributes
    ----------
    start, deadline : float
        On the clock of ``time.monotonic``.
    """

    start: float
    deadline: float

    def factor(self, step: int, n_steps: int) -> float:
        """Return what multiplies the rates at a step, counted from 0; it is 0 once time is up."""
        elapsed = (time.monotonic() - self.start) / max(self.deadline - self.start, 1e-9)
        done = max(min(step + 0.5, n_steps - 0.5) / n_steps, elapsed)
        return max(min(done / WARM_UP, (1 - done) / (1 - WARM_UP)), 0.0)
