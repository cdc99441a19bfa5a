"""The base of every object that holds parameters, so that scikit-learn can reach into it."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import (
    HasMethods,
    Interval,
    InvalidParameterError,
    Options,
    StrOptions,
)

__all__ = [
    "Constraints",
    "HasMethods",
    "Interval",
    "Options",
    "Parameters",
    "RandomState",
    "StrOptions",
    "check_names",
    "check_values",
    "draw_seed",
    "resolve",
]

Constraints = dict[str, list[object]]
"""For each parameter, what it may be, as scikit-learn's ``validate_params`` takes it."""
RandomState = int | np.random.RandomState | None


class Parameters(BaseEstimator):
    """Parameters that ``clone`` and ``set_params`` handle, with a table of constraints."""

    _parameter_constraints: ClassVar[Constraints] = {}

    def check(self) -> None:
        """Raise an error that names the first invalid parameter."""
        self._validate_params()


def resolve[T: Parameters](value: str | T, named: Mapping[str, T]) -> T:
    """Return the checked object that a parameter is, or that it names."""
    settings = clone(named[value]) if isinstance(value, str) else value
    settings.check()
    return settings


def draw_seed(random_state: RandomState) -> int:
    """Return a seed; None takes fresh entropy, and so leaves numpy's global state untouched."""
    rng = np.random.RandomState() if random_state is None else check_random_state(random_state)
    return int(rng.randint(2**31 - 1))


def check_names(owner: Parameters, parameter: str, known: tuple[str, ...], least: int = 1) -> None:
    """Check that a parameter lists distinct names among the known ones."""
    names = getattr(owner, parameter)
    if len(names) < least or len(set(names)) < len(names) or not set(names) <= set(known):
        raise InvalidParameterError(
            f"The {parameter!r} parameter of {type(owner).__name__} must list distinct names "
            f"among {known}. Got {names!r} instead."
        )


def check_values(owner: Parameters, parameter: str, interval: Interval) -> None:
    """Check that a parameter lists distinct numbers in an interval."""
    values = getattr(owner, parameter)
    if not all(map(interval.is_satisfied_by, values)) or not 0 < len(values) == len(set(values)):
        raise InvalidParameterError(
            f"The {parameter!r} parameter of {type(owner).__name__} must list distinct values, "
            f"each {interval}. Got {values!r} instead."
        )
