"""The factors in plain words."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from sklearn.utils import check_scalar

from sklearn_dsgas.features.factors import Factors

LEAST_CORRELATION = 0.4
"""A weaker measure is listed only if there is no stronger one."""


class FactorDescription(NamedTuple):
    """What one factor follows.

    Attributes
    ----------
    share : float
        Its part of the variance among the samples' measures.
    follows : dict of str to float
        Measures, each with its correlation with the factor; the strongest come first.
    """

    share: float
    follows: dict[str, float]

    def __str__(self) -> str:
        if not self.follows:
            return "nothing; the samples differ in too few ways"
        rising, falling = (
            ", ".join(f"{name} ({r:+.2f})" for name, r in self.follows.items() if (r > 0) == up)
            for up in (True, False)
        )
        parts = [f"rises with {rising}"] * bool(rising) + [f"falls with {falling}"] * bool(falling)
        return "; ".join(parts)


class FactorDescriptions(tuple[FactorDescription, ...]):
    """One `FactorDescription` for each factor. Print it for a line each."""

    def __repr__(self) -> str:
        return "\n".join(f"factor {i} ({own.share:.0%}): {own}" for i, own in enumerate(self))


def describe(factors: Factors, n_measures: int) -> FactorDescriptions:
    """List the measures that each factor is most correlated with."""
    check_scalar(n_measures, "n_measures", Integral, min_val=1)
    names, described = factors.descriptors.names, []
    for share, correlations in zip(factors.shares.tolist(), factors.correlations.T, strict=True):
        # Measures that say the same differ in the last digits; the plainer ones come first.
        order = np.argsort(-abs(correlations).round(2), kind="stable")[:n_measures]
        least = min(LEAST_CORRELATION, abs(correlations[order[0]]))
        follows = {
            names[j]: float(correlations[j]) for j in order if abs(correlations[j]) >= least > 0
        }
        described.append(FactorDescription(share, follows))
    return FactorDescriptions(described)
