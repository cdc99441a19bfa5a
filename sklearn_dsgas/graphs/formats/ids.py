"""The one rule for matching ids that come from different columns, tables or graphs."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

_WHOLE = re.compile(r"[-+]?\d+(\.0*)?")


def number_ids(columns: Sequence[pd.Series | pd.Index]) -> tuple[list[np.ndarray], np.ndarray]:
    """Give equal ids equal numbers, in all columns alike.

    A file's reader types each column on its own. So where numbers and text meet, 7, 7.0 and
    ``"7"`` are one id, and all ids become text. Spaces round a text never count.

    Returns
    -------
    codes : list of ndarray
        For each column, its ids' positions in `ids`.
    ids : ndarray
        The distinct ids, sorted; a ``Categorical`` sorts by its own order.
    """
    coded = [pd.factorize(column) for column in columns]
    distinct = [np.asarray(own) for _, own in coded]
    dtypes = {own.dtype for own in distinct if len(own)}
    if len(dtypes) == 1 and dtypes.pop().kind in "iuM":
        ids = np.unique(np.concatenate([own for own in distinct if len(own)]))
        places = [ids.searchsorted(own) if len(own) else np.arange(0) for own in distinct]
    else:
        places, ids = _number_objects([own.tolist() for _, own in coded])
    for column in (column for column in columns if column.dtype == "category"):
        rank = column.dtype.categories.get_indexer(pd.Index(ids, tupleize_cols=False))
        if (rank >= 0).all():
            ids, places = ids[rank.argsort()], [rank.argsort().argsort()[p] for p in places]
            break
    return [place[codes] for place, (codes, _) in zip(places, coded, strict=True)], ids


def find_ids(wanted: np.ndarray, index: pd.Index, owner: str) -> np.ndarray:
    """Return each wanted id's position in an index, or -1; `owner` names the index in errors."""
    (sought, held), ids = number_ids([pd.Index(wanted, tupleize_cols=False), index.to_flat_index()])
    if (repeated := np.bincount(held) > 1).any():
        raise ValueError(f"{owner} has the id {ids.item(repeated.argmax())!r} more than once.")
    position = np.full(len(ids), -1)
    position[held] = np.arange(len(held))
    return position[sought]


def is_default(index: pd.Index) -> bool:
    """Tell whether an index is 0, 1, 2, ..., which pandas gives where the user gave none."""
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))


def _number_objects(columns: list[list[object]]) -> tuple[list[np.ndarray], np.ndarray]:
    columns = [[*map(_plain, column)] for column in columns]
    kinds = {type(value) for column in columns for value in column}
    if str in kinds and kinds & {int, float}:
        columns = _as_text(columns)
    distinct = {value for column in columns for value in column}
    try:
        ordered = sorted(distinct)  # type: ignore[type-var]
    except TypeError:
        ordered = sorted(distinct, key=repr)
    position = dict(zip(ordered, range(len(ordered)), strict=True))
    places = [np.fromiter(map(position.__getitem__, own), np.intp, len(own)) for own in columns]
    ids = np.fromiter(ordered, object, len(ordered))
    return places, pd.Series(ids).infer_objects().to_numpy() if str not in kinds else ids


def _plain(value: object) -> object:
    if isinstance(value, str):
        return str(value.strip())
    if isinstance(value, float | np.floating) and abs(float(value)) >= 2**53:
        raise ValueError(
            f"The id {value!r} is a float, too large to be exact. Read ids as integers or as text."
        )
    is_whole = isinstance(value, int | float | np.integer | np.floating) and value % 1 == 0
    return int(value) if is_whole else value  # type: ignore[call-overload]


def _as_text(columns: list[list[object]]) -> list[list[object]]:
    """Spell numbers as the text ids do, such as 7 as ``"007"``."""
    numbers = {value for column in columns for value in column if isinstance(value, int | float)}
    spelling: dict[object, str] = {}
    for text in sorted({value for column in columns for value in column if isinstance(value, str)}):
        number = int(text.partition(".")[0]) if _WHOLE.fullmatch(text) else None
        if number in numbers and spelling.setdefault(number, text) != text:
            raise ValueError(
                f"The id {number} could be {spelling[number]!r} or {text!r}. Read all ids as text."
            )
    spelling = {number: str(number) for number in numbers} | spelling
    return [[spelling.get(value, value) for value in column] for column in columns]
