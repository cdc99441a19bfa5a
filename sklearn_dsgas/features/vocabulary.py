"""The categories of one column, found again however a format spells them."""

import numpy as np

from sklearn_dsgas.graphs.text import parse_numbers, spell_numbers


def learn_vocabulary(values: np.ndarray) -> np.ndarray:
    """Return a column's distinct values in an order that does not depend on the format."""
    if values.dtype != object:
        return values.astype(np.float64)
    texts = np.array(sorted({text.strip() for text in values}), object)
    return texts[np.argsort(parse_numbers(texts), kind="stable")]


def is_indicator(vocabulary: np.ndarray) -> bool:
    """Tell whether the only categories are 0 and 1, for which one column is enough."""
    return len(vocabulary) < 3 and set(vocabulary.tolist()) <= {0, 1, "0", "1", "False", "True"}


def look_up(vocabulary: np.ndarray, values: np.ndarray) -> np.ndarray | None:
    """Return the position of each distinct value, or -1; None if their type can't be the same."""
    if vocabulary.dtype != object:
        numbers = parse_numbers(values) if values.dtype == object else values
        place = vocabulary.searchsorted(numbers).clip(max=len(vocabulary) - 1)
        return (
            None if np.isnan(numbers).any() else np.where(vocabulary[place] == numbers, place, -1)
        )
    known = parse_numbers(vocabulary)
    if values.dtype != object:
        if np.isnan(known).all():
            return None
        values = spell_numbers(values)
    position = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
    place = np.array([position.get(text, position.get(text.strip(), -1)) for text in values])
    # A number is spelt by its batch's type: 1, 1.0 and True, or 0.1 in float32. "3.10" is no 3.1.
    by_value = {_rounded(x): i for i, x in enumerate(known.tolist()) if abs(x) < 2**53}
    for i in np.flatnonzero(place < 0) if by_value else ():
        [x] = parse_numbers([values[i]]).tolist()
        if x % 1 == 0 or values[i] == str(x):
            place[i] = by_value.get(_rounded(x), -1)
    return place


def _rounded(x: float) -> float:
    return float(np.float32(x)) if x % 1 else x
