"""Estimators to a header and arrays, and back."""

from os import PathLike
from pathlib import Path

from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from sklearn_dsgas.estimators import (
    DSGASClassifier,
    DSGASNodeTransformer,
    DSGASRegressor,
    DSGASTransformer,
)
from sklearn_dsgas.estimators.base import BaseTransformer
from sklearn_dsgas.estimators.supervised import BaseSupervised
from sklearn_dsgas.models import FittedModel
from sklearn_dsgas.persistence.archive import Arrays, Json, damaged, read, write
from sklearn_dsgas.persistence.migration import migrate
from sklearn_dsgas.persistence.values import (
    from_json,
    mapping_from_json,
    parameters_to_json,
    to_json,
)

_TRANSFORMERS: dict[str, type[BaseTransformer]] = {
    "graphs": DSGASTransformer,
    "nodes": DSGASNodeTransformer,
}
_SUPERVISED: dict[str, type[DSGASClassifier | DSGASRegressor]] = {
    "classifier": DSGASClassifier,
    "regressor": DSGASRegressor,
}
_SHARED = (
    *("coef_", "intercept_", "head_", "kernel_", "networks_", "baseline_"),
    *("predictor_", "architecture_", "validation_losses_", "trials_", "history_"),
)
_STATE = {
    "classifier": (*_SHARED, "classes_", "multilabel_", "negative_", "unlabelled_"),
    "regressor": _SHARED,
}

Estimator = BaseTransformer | DSGASClassifier | DSGASRegressor


def save(model: Estimator, path: str | PathLike[str]) -> None:
    """Write a fitted estimator to a file that every later release can open.

    Code is not stored, so layers of your own must be given to `load`. Other parameters that
    hold code or state, such as callbacks, a scorer or a pretext task of your own, only matter
    to a new fit, and come back at their defaults.

    Parameters
    ----------
    model : DSGASTransformer, DSGASNodeTransformer, DSGASClassifier or DSGASRegressor
    path : path-like
        An existing file is replaced only once the new one is complete.
    """
    if type(model) not in (*_SUPERVISED.values(), *_TRANSFORMERS.values()):
        raise TypeError(
            "save takes a DSGASTransformer, DSGASNodeTransformer, DSGASClassifier or "
            f"DSGASRegressor, got {type(model).__name__}. Save that step of a Pipeline, or store "
            "the whole with joblib.dump."
        )
    check_is_fitted(model)
    transformer = model.transformer_ if isinstance(model, BaseSupervised) else model
    arrays = {f"weights/{name}": array for name, array in transformer.model_.weights().items()}
    header: Json = {
        "level": transformer.level.name,
        "parameters": parameters_to_json(transformer, arrays),
        "model": to_json(transformer.model_.state(), arrays),
        "history": transformer.history_,
        "trials": transformer.trials_,
        "output": getattr(transformer, "_sklearn_output_config", {}).get("transform"),
    }
    for key in (key for key, kind in _SUPERVISED.items() if type(model) is kind):
        state = {name: to_json(getattr(model, name), arrays) for name in _STATE[key]}
        header[key] = {"parameters": parameters_to_json(model, arrays), "state": state}
    write(Path(path), header, arrays)


def load(path: str | PathLike[str], **parameters: object) -> Estimator:
    """Read an estimator that `save` wrote.

    Parameters
    ----------
    path : path-like
    **parameters
        Parameters to set on the transformer, such as ``device``, or the ``space`` with your
        own layers.

    Returns
    -------
    DSGASTransformer, DSGASNodeTransformer, DSGASClassifier or DSGASRegressor
    """
    header, arrays = read(Path(path))
    try:
        migrate(header, arrays)
        return _restore(path, header, arrays, parameters)
    except (KeyError, RuntimeError) as error:  # A damaged directory hides some of the arrays.
        raise damaged(Path(path)) from error


def _restore(
    path: str | PathLike[str], header: Json, arrays: Arrays, parameters: Json
) -> Estimator:
    model = _TRANSFORMERS[header["level"]](**mapping_from_json(header["parameters"], arrays))
    state = from_json(header["model"], arrays)
    layers = getattr(model.set_params(**parameters).space, "layers", None) or {}
    if missing := [name for name in state.blueprint.own_layers if name not in layers]:
        raise ValueError(
            f"The model in {path} has the layer {missing[0]!r}, which is code of your own and "
            "is not stored. Pass its space again: load(path, space=...)."
        )
    weights = {n.removeprefix("weights/"): a for n, a in arrays.items() if n.startswith("weights/")}
    model.model_ = FittedModel.from_state(model.level, state, weights, layers)
    model.history_, model.trials_ = header["history"], header["trials"]
    model.set_output(transform=header["output"])
    for key in _SUPERVISED.keys() & header.keys():
        outer = _SUPERVISED[key](**mapping_from_json(header[key]["parameters"], arrays))
        outer.transformer = clone(model)
        outer.__dict__.update(mapping_from_json(header[key]["state"], arrays), transformer_=model)
        return outer
    return model
