"""Models as one file of JSON and arrays, which never runs code when it is opened."""

import json
import zipfile
import zlib
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted

from sklearn_dsgas.estimators import DSGASNodeTransformer, DSGASTransformer
from sklearn_dsgas.estimators.base import BaseTransformer
from sklearn_dsgas.files import replacing
from sklearn_dsgas.graphs import Encoder, NodeEncoder
from sklearn_dsgas.graphs.errors import MAX_ARCHIVE_BYTES
from sklearn_dsgas.graphs.scaling import ColumnScaler
from sklearn_dsgas.nn import Seeded
from sklearn_dsgas.pretext import GRAPH_PRETEXTS, NODE_PRETEXTS
from sklearn_dsgas.search import DSGAS
from sklearn_dsgas.spaces import Architecture, SearchSpace

FORMAT, VERSION = "sklearn_dsgas", 1

_ESTIMATORS = {kind.__name__: kind for kind in (DSGASTransformer, DSGASNodeTransformer)}
_PRETEXTS = map(type, (GRAPH_PRETEXTS | NODE_PRETEXTS).values())
_VALUES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (Architecture, ColumnScaler, DSGAS, Encoder, NodeEncoder, SearchSpace, *_PRETEXTS)
}
_ONLY_FOR_FITTING = ("callbacks", "memory", "random_state")

Arrays = dict[str, np.ndarray]


def save(model: BaseTransformer, path: str | PathLike[str]) -> None:
    """Write a fitted transformer to a file that every later release can open.

    Code is not stored. Callbacks, and a ``memory`` or ``random_state`` that is an object,
    come back as None; layers or a pretext task of your own must be given to `load`.

    Parameters
    ----------
    model : DSGASTransformer or DSGASNodeTransformer
    path : path-like
        An existing file is replaced only once the new one is complete.
    """
    if _ESTIMATORS.get(type(model).__name__) is not type(model):
        raise TypeError(
            f"save takes a {' or a '.join(_ESTIMATORS)}, got {type(model).__name__}. "
            "Save that step of a Pipeline, or store the whole with joblib.dump."
        )
    check_is_fitted(model)
    arrays = {f"weights/{name}": w.numpy() for name, w in model.model_.state_dict().items()}
    parameters, code = {}, []
    for name, value in model.get_params(deep=False).items():
        try:
            parameters[name] = _to_json(value, arrays)
        except TypeError:
            code += [] if name in _ONLY_FOR_FITTING else [name]
    header = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": type(model).__name__,
        "parameters": parameters,
        "code": code,
        "layout": _to_json(model.model_.network.layout, arrays),
        "encoder": _to_json(model.encoder_, arrays),
        "history": model.history_,
        "output": getattr(model, "_sklearn_output_config", {}).get("transform"),
    }
    arrays["header"] = np.frombuffer(json.dumps(header, default=float).encode(), np.uint8)
    with replacing(Path(path)) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load(path: str | PathLike[str], **parameters: Any) -> Any:
    """Read a transformer that `save` wrote.

    Parameters
    ----------
    path : path-like
    **parameters
        Parameters to set, such as ``device``, or the ``space`` with your own layers.

    Returns
    -------
    DSGASTransformer or DSGASNodeTransformer
    """
    header, arrays = _read(Path(path))
    if header["version"] > VERSION:
        raise ValueError(
            f"{path} has format version {header['version']}, and this release reads up to "
            f"{VERSION}. Upgrade sklearn-dsgas."
        )
    if missing := [name for name in header["code"] if name not in parameters]:
        raise ValueError(
            f"The {missing[0]} of the model in {path} holds code of your own, which is not "
            f"stored. Pass it again: load(path, {missing[0]}=...)."
        )
    stored = {name: _from_json(value, arrays) for name, value in header["parameters"].items()}
    model = _ESTIMATORS[header["estimator"]](**stored).set_params(**parameters)
    with Seeded(torch.Generator()):
        model.model_ = model._build(_from_json(header["layout"], arrays)).eval()
    weights = {
        name.removeprefix("weights/"): torch.from_numpy(array)
        for name, array in arrays.items()
        if name.startswith("weights/")
    }
    model.model_.load_state_dict(weights)
    model.encoder_, model.history_ = _from_json(header["encoder"], arrays), header["history"]
    return model.set_output(transform=header["output"])


def _read(path: Path) -> tuple[dict[str, Any], Arrays]:
    refusal = f"{path} is not a model written by sklearn_dsgas.save, or it is damaged."
    with path.open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            size = sum(member.file_size for member in archive.zip.infolist())
            arrays = dict(archive) if size <= MAX_ARCHIVE_BYTES else {}
            header = json.loads(arrays["header"].tobytes())
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(refusal) from error
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError(refusal)
    return header, arrays


def _to_json(value: Any, arrays: Arrays) -> Any:
    """Return JSON in which each object is ``{kind: content}``; arrays are put in `arrays`."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, PathLike | torch.device):
        return str(value)
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"texts": value.tolist()}
    if isinstance(value, np.ndarray):
        arrays[name := f"values/{len(arrays)}"] = value
        return {"array": name}
    if isinstance(value, list):
        return [_to_json(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _to_json(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": _to_json([list(pair) for pair in value.items()], arrays)}
    if _VALUES.get(kind := type(value).__name__) is type(value):
        return {kind: {f.name: _to_json(getattr(value, f.name), arrays) for f in fields(value)}}
    raise TypeError(f"A {kind} is not data.")


def _from_json(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, list):
        return [_from_json(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind in _VALUES:
        return _VALUES[kind](**{name: _from_json(v, arrays) for name, v in content.items()})
    makers: dict[str, Any] = {
        "texts": lambda texts: np.array(texts, dtype=object),
        "array": arrays.__getitem__,
        "tuple": tuple,
        "dict": dict,
    }
    return makers[kind](_from_json(content, arrays))
