"""Text that may stand for numbers, as files without types hold them."""

import re
from collections.abc import Iterable

import numpy as np

WHOLE = re.compile(r"[-+]?\d+|True|False")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_TRUTHS = {"True": "1", "False": "0"}


def is_missing(value: object) -> bool:
    """Tell None, NaN and pandas' NA and NaT from values. No text is missing."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "NaN", "<NA>", "NaT")


def parse_numbers(texts: Iterable[str]) -> np.ndarray:
    """Return the number that each text spells, or NaN. True and False are 1 and 0."""
    known = [t if NUMBER.fullmatch(t) else _TRUTHS.get(t, "nan") for t in map(str.strip, texts)]
    return np.array(known, object).astype(float)


def spell_numbers(numbers: np.ndarray) -> np.ndarray:
    """Return numbers as text in which 1 and 1.0 are the same; NaN becomes None."""
    distinct, place = np.unique(numbers, return_inverse=True)
    texts = [None if x != x else str(int(x) if x % 1 == 0 else x) for x in distinct.tolist()]
    return np.array(texts, object)[place].reshape(numbers.shape)
