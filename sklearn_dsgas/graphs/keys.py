"""Node ids as numbers that are the same in every process, whatever the ids' type."""

import hashlib
import re
from collections.abc import Callable

import numpy as np

_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")


def keys_of(ids: np.ndarray) -> np.ndarray:
    """Return an int64 for each distinct id. As in tables, 7, 7.0 and ``"7"`` are one id."""
    keys = _keys(ids, _spelt)
    is_clear = ids.dtype.kind in "iu" or len(np.unique(keys)) == len(keys)
    return keys if is_clear else _keys(ids, repr)  # networkx can hold both 7 and "7".


def find_ids(wanted: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Return each wanted id's position in `ids`, or -1."""
    if ids.dtype == object:  # An exact match goes first.
        exact = {own: i for i, own in enumerate(ids.tolist())}
        if min(found := [exact.get(own, -1) for own in wanted.tolist()], default=0) >= 0:
            return np.array(found, int)
    order = np.argsort(keys := _keys(ids, _spelt))
    return np.append(order, -1)[find_keys(_keys(wanted, _spelt), keys[order])]


def hash_text(text: str) -> int:
    """Return a hash that fits an int64."""
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def find_keys(wanted: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Return each wanted key's position among sorted ones, or -1."""
    if not len(ordered):
        return np.full(wanted.shape, -1)
    place = ordered.searchsorted(wanted).clip(max=len(ordered) - 1)
    return np.where(ordered[place] == wanted, place, -1)


def _keys(ids: np.ndarray, spell: Callable[[object], str]) -> np.ndarray:
    if ids.dtype.kind in "iu":
        return ids.astype(np.int64)
    texts = map(spell, ids.tolist())
    return np.array([int(t) if _WHOLE.fullmatch(t) else hash_text(t) for t in texts], np.int64)


def _spelt(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_spelt, value))})"
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).strip()
