"""Estimators to a header and arrays, and back."""

from contextlib import suppress
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from sklearn_dsgas.estimators import DSGASClassifier, DSGASNodeTransformer, DSGASTransformer
from sklearn_dsgas.estimators.base import BaseTransformer
from sklearn_dsgas.features import Encoder, NodeEncoder
from sklearn_dsgas.features.matching import AttributeChoice
from sklearn_dsgas.features.scaling import ColumnScaler
from sklearn_dsgas.features.structure import Structure
from sklearn_dsgas.features.weights import WeightScaler
from sklearn_dsgas.nn import Seeded, SuperNetwork
from sklearn_dsgas.objectives import GRAPH_PRETEXTS, NODE_PRETEXTS
from sklearn_dsgas.parameters import Parameters
from sklearn_dsgas.persistence.archive import Arrays, Json, damaged, read, write
from sklearn_dsgas.persistence.migration import migrate
from sklearn_dsgas.search import SEARCHES
from sklearn_dsgas.spaces import SPACES, Architecture

_TRANSFORMERS = {kind.__name__: kind for kind in (DSGASTransformer, DSGASNodeTransformer)}
_NAMED = (GRAPH_PRETEXTS, NODE_PRETEXTS, SEARCHES, SPACES)
_SETTINGS = (type(value) for named in _NAMED for value in named.values())
_VALUES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        Architecture,
        AttributeChoice,
        Structure,
        WeightScaler,
        ColumnScaler,
        Encoder,
        NodeEncoder,
        *_SETTINGS,
    )
}
_CLASSIFIER_STATE = (
    "classes_",
    "coef_",
    "intercept_",
    "multilabel_",
    "negative_",
    "unlabelled_",
    "history_",
)


def save(model: BaseTransformer | DSGASClassifier, path: str | PathLike[str]) -> None:
    """Write a fitted estimator to a file that every later release can open.

    Code is not stored, so layers of your own must be given to `load`. Other parameters that
    hold code or state, such as callbacks, a scorer or a pretext task of your own, only matter
    to a new fit, and come back at their defaults.

    Parameters
    ----------
    model : DSGASTransformer, DSGASNodeTransformer or DSGASClassifier
    path : path-like
        An existing file is replaced only once the new one is complete.
    """
    if type(model) not in (DSGASClassifier, *_TRANSFORMERS.values()):
        raise TypeError(
            f"save takes a {', a '.join(_TRANSFORMERS)} or a DSGASClassifier, got "
            f"{type(model).__name__}. Save that step of a Pipeline, or store the whole with "
            "joblib.dump."
        )
    check_is_fitted(model)
    transformer: Any = getattr(model, "transformer_", model)
    arrays = {f"weights/{name}": w.numpy() for name, w in transformer.model_.state_dict().items()}
    header = {
        "estimator": type(transformer).__name__,
        "parameters": _parameters(transformer, arrays),
        "network": _to_json(_blueprint(transformer), arrays),
        "encoder": _to_json(transformer.encoder_, arrays),
        "history": transformer.history_,
        "trials": transformer.trials_,
        "output": getattr(transformer, "_sklearn_output_config", {}).get("transform"),
    }
    if transformer is not model:
        header["classifier"] = {
            "parameters": _parameters(model, arrays),
            "state": {name: _to_json(getattr(model, name), arrays) for name in _CLASSIFIER_STATE},
        }
    write(Path(path), header, arrays)


def load(path: str | PathLike[str], **parameters: Any) -> Any:
    """Read an estimator that `save` wrote.

    Parameters
    ----------
    path : path-like
    **parameters
        Parameters to set on the transformer, such as ``device``, or the ``space`` with your
        own layers.

    Returns
    -------
    DSGASTransformer, DSGASNodeTransformer or DSGASClassifier
    """
    header, arrays = read(Path(path))
    try:
        migrate(header, arrays)
        return _restore(path, header, arrays, parameters)
    except (KeyError, RuntimeError) as error:  # A damaged directory hides some of the arrays.
        raise damaged(Path(path)) from error


def _restore(path: str | PathLike[str], header: Json, arrays: Arrays, parameters: Json) -> Any:
    def values(stored: dict[str, Any]) -> dict[str, Any]:
        return {name: _from_json(value, arrays) for name, value in stored.items()}

    model = _TRANSFORMERS[header["estimator"]](**values(header["parameters"]))
    plan = _from_json(header["network"], arrays)
    layers = getattr(model.set_params(**parameters).space, "layers", None) or {}
    if missing := [name for name in plan["own_layers"] if name not in layers]:
        raise ValueError(
            f"The model in {path} has the layer {missing[0]!r}, which is code of your own and "
            "is not stored. Pass its space again: load(path, space=...)."
        )
    with Seeded(torch.Generator()):
        sizes, readout = (plan["k"], plan["hidden_size"]), model._readouts[plan["readout"]]
        network = SuperNetwork(plan["slots"], *sizes, plan["layout"], readout, layers)
        model.model_ = model._model(network, plan["design"], plan["settings"]).eval()
    weights = {
        name.removeprefix("weights/"): torch.from_numpy(array)
        for name, array in arrays.items()
        if name.startswith("weights/")
    }
    model.model_.load_state_dict(weights)
    model.encoder_ = _from_json(header["encoder"], arrays)
    model.history_, model.trials_ = header["history"], header["trials"]
    model.set_output(transform=header["output"])
    if "classifier" not in header:
        return model
    classifier = DSGASClassifier(**values(header["classifier"]["parameters"]))
    classifier.transformer = clone(model)
    classifier.__dict__.update(values(header["classifier"]["state"]), transformer_=model)
    return classifier


def _blueprint(transformer: BaseTransformer) -> dict[str, Any]:
    """Describe the network as it was fitted; parameters and defaults may since have changed."""
    model, readouts = transformer.model_, transformer._readouts.items()
    network = model.network
    return {
        "slots": network.slots,
        "k": network.k,
        "hidden_size": network.d,
        "layout": network.layout,
        "readout": next(name for name, kind in readouts if type(network.readout) is kind),
        "own_layers": network.own_layers,
        "design": model.design,
        "settings": model.settings,
    }


def _parameters(model: Any, arrays: Arrays) -> dict[str, Any]:
    """Return the parameters that are data."""
    parameters = {}
    for name, value in model.get_params(deep=False).items():
        with suppress(TypeError):
            parameters[name] = _to_json(value, arrays)
    return parameters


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
        if isinstance(value, Parameters):
            return {kind: _parameters(value, arrays)}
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
