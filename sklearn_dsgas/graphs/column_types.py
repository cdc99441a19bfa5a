"""The one rule that tells categories from numbers, for each column on its own."""

import re

import numpy as np

from sklearn_dsgas.graphs.columns import Columns, Found
from sklearn_dsgas.graphs.errors import RowError
from sklearn_dsgas.graphs.matrices import Matrix, compact, select, stack
from sklearn_dsgas.graphs.text import WHOLE, parse_numbers

MAX_CODE_COLUMNS = 32
"""An integer attribute with more columns than this holds counts, not categories."""

_GAPS = {"", "-", "--", "?", ".", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "inf", "-inf"}
# A decimal comma or a thousands separator; or a sign, a currency or a unit that float refuses.
_DRESSED_NUMBER = re.compile(r"\W{0,2}(\d[\d\s'.]*,\d[\d,.]*|\d*\.\d+|\d+(?=\s*%))\s*[^\d.]{0,4}")
# What a CSV file makes of a list or an array.
_VECTOR = re.compile(
    r"\[[-+\d.e,\s\[\]]*\d[.\s\]]*\]|\(?(-?\d*\.\d+(e-?\d+)?[,;\s)]+)+-?[\d.e-]*\d\)?"
)
_ADVICE = (
    "Correct the value. If the attribute holds categories, name it in categorical=[...], or make "
    "it a pandas Categorical."
)


def category_columns(columns: Columns) -> list[int]:
    """Return the columns that hold categories; the rest hold numbers.

    Raises
    ------
    RowError
        Where a column of text is mostly numbers, but not all.
    """
    chosen: list[int] = []
    for attribute, start in zip(columns.attributes, columns.starts.tolist(), strict=False):
        run = range(start, start + attribute.width)
        if attribute.found is Found.TEXT:
            chosen += (j for j in run if not _spells_measurements(columns, j))
        elif attribute.found is not Found.NUMBERS:
            chosen += run if attribute.levels is not None or len(run) <= MAX_CODE_COLUMNS else ()
    return chosen


def distinct_values(columns: Columns, j: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a column's distinct numbers or texts, and each row's position among them."""
    column, levels = columns.column(j), columns.owner(j).levels
    values = np.unique(column)
    return values if levels is None else levels[values.astype(np.intp)], values.searchsorted(column)


def as_numbers(columns: Columns, chosen: np.ndarray) -> Matrix:
    """Return the chosen columns, in rising order, with text read as the numbers that it spells."""
    values = select(columns.values, chosen)
    is_text = np.array([attribute.levels is not None for attribute in columns.attributes], bool)
    spelt = is_text[columns.starts.searchsorted(chosen, side="right") - 1]
    if not spelt.any():
        return values
    parsed = np.stack([_parsed(columns, j) for j in chosen[spelt]], axis=1)
    joined = stack([select(values, np.flatnonzero(~spelt)), parsed], axis=1)
    return compact(select(joined, np.argsort(np.argsort(spelt, kind="stable"))))


def _parsed(columns: Columns, j: int) -> np.ndarray:
    texts, place = distinct_values(columns, j)
    numbers = parse_numbers(texts)
    if not (finite := np.isfinite(numbers)).all():
        raise _error(columns, j, texts, place, ~finite, "The model was fitted with numbers there.")
    return numbers[place]


def _spells_measurements(columns: Columns, j: int) -> bool:
    """Tell whether text is all numbers, and not all whole ones."""
    texts, place = distinct_values(columns, j)
    is_number = np.isfinite(parse_numbers(texts))
    is_whole = np.array([bool(WHOLE.fullmatch(text.strip())) for text in texts])
    if is_number.all():
        return not is_whole.all()
    if (is_vector := np.array([bool(_VECTOR.fullmatch(text.strip())) for text in texts])).any():
        advice = "It looks like a vector that was stored as text. Turn it back into a list."
        raise _error(columns, j, texts, place, is_vector, advice)
    is_gap = np.array([text.strip().lower() in _GAPS for text in texts])
    is_dressed = np.array([bool(_DRESSED_NUMBER.fullmatch(text.strip())) for text in texts])
    counts, numeric = np.bincount(place), is_number | is_dressed
    if not numeric.any() or counts[numeric].sum() < counts[~numeric & ~is_gap].sum():
        return False
    # Whole numbers beside words, such as chromosomes 1 to 22 and X, are categories all the same.
    odd = ~is_number if (numeric & ~is_whole).any() else is_gap
    if odd.any():
        raise _error(columns, j, texts, place, odd, f"The column looks like numbers. {_ADVICE}")
    return False


def _error(
    columns: Columns, j: int, texts: np.ndarray, place: np.ndarray, odd: np.ndarray, advice: str
) -> RowError:
    row = int(odd[place].argmax())
    cause = f"has {columns.name(j)}={texts[place[row]]!r}, which is not a number,"
    return RowError(row, cause, advice)
