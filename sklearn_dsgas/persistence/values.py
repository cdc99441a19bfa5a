"""Values as JSON. Each object is ``{tag: content}``, and a tag stays when its class is renamed."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from enum import Enum
from os import PathLike

import numpy as np
import torch
from sklearn.base import BaseEstimator

from sklearn_dsgas.features import Content, Encoder, Factors, Group, Layout, NodeEncoder
from sklearn_dsgas.features.chemistry import Chemistry
from sklearn_dsgas.features.graph_descriptors import GraphDescriptors
from sklearn_dsgas.features.matching import AttributeChoice
from sklearn_dsgas.features.node_descriptors import NodeDescriptors
from sklearn_dsgas.features.position import Position
from sklearn_dsgas.features.reweighting import Reweighted
from sklearn_dsgas.features.scaling import ColumnScaler
from sklearn_dsgas.features.structure import Structure
from sklearn_dsgas.features.typed_descriptors import TypedDescriptors
from sklearn_dsgas.features.typed_encoding import TypedEncoder
from sklearn_dsgas.features.weights import WeightScaler
from sklearn_dsgas.models import State
from sklearn_dsgas.models.last_layer import Kernel
from sklearn_dsgas.models.supervised import StoredNetwork
from sklearn_dsgas.nn import Predictor
from sklearn_dsgas.nn.blueprint import Blueprint, Constants, ReadoutStyle
from sklearn_dsgas.objectives import GraphCL, LaGraph, Neighbours, Patterns
from sklearn_dsgas.persistence.archive import Arrays, Json
from sklearn_dsgas.search import DARTS, DSGAS, GASSO, Gumbel, NoSearch, Trials
from sklearn_dsgas.spaces import (
    Architecture,
    AutoGNNSpace,
    Kind,
    LayerStyle,
    PASSpace,
    SearchSpace,
    Slot,
    Slots,
)

RECORDS: dict[str, type] = {
    "architecture": Architecture,
    "attribute_choice": AttributeChoice,
    "blueprint": Blueprint,
    "chemistry": Chemistry,
    "column_scaler": ColumnScaler,
    "constants": Constants,
    "encoder": Encoder,
    "factors": Factors,
    "graph_descriptors": GraphDescriptors,
    "group": Group,
    "kernel": Kernel,
    "layout": Layout,
    "node_descriptors": NodeDescriptors,
    "node_encoder": NodeEncoder,
    "model": State,
    "network": StoredNetwork,
    "position": Position,
    "reweighted": Reweighted,
    "slot": Slot,
    "structure": Structure,
    "typed_descriptors": TypedDescriptors,
    "typed_encoder": TypedEncoder,
    "weight_scaler": WeightScaler,
}
"""What shapes a row. A file holds every field, so that no default can change an old model."""
PARAMETERS: dict[str, type] = {
    "dsgas_space": SearchSpace,
    "autognn_space": AutoGNNSpace,
    "pas_space": PASSpace,
    "dsgas": DSGAS,
    "gasso": GASSO,
    "darts": DARTS,
    "no_search": NoSearch,
    "gumbel": Gumbel,
    "trials": Trials,
    "graphcl": GraphCL,
    "lagraph": LaGraph,
    "neighbours": Neighbours,
    "patterns": Patterns,
}
"""What only matters to a new fit. A parameter that is left out comes back at its default."""
ENUMS: dict[str, type] = {
    "content": Content,
    "layer_style": LayerStyle,
    "readout_style": ReadoutStyle,
    "slot_kind": Kind,
}
_CONTAINERS: dict[str, Callable[[Json], object]] = {
    "tuple": tuple,
    "dict": dict,
    "slots": Slots,
    "predictor": StoredNetwork.build,
}
_TAGS = {kind: tag for tag, kind in (RECORDS | PARAMETERS | ENUMS).items()}


def to_json(value: object, arrays: Arrays) -> Json:
    """Return a value as JSON, and put its arrays into `arrays`; raise a TypeError for code."""
    match value:
        case Enum() if type(value) in _TAGS:
            return {_TAGS[type(value)]: value.value}
        case np.generic():
            return value.item()
        case None | str() | int() | float():
            return value
        case PathLike() | torch.device():
            return str(value)
        case np.ndarray() if value.dtype == object:
            return {"texts": value.tolist()}
        case np.ndarray():
            arrays[name := f"values/{len(arrays)}"] = value
            return {"array": name}
        case list():
            return [to_json(item, arrays) for item in value]
        case tuple():
            return {"tuple": to_json(list(value), arrays)}
        case dict():
            return {"dict": to_json([list(pair) for pair in value.items()], arrays)}
        case Predictor():
            return {"predictor": to_json(StoredNetwork.of(value), arrays)}
        case Slots():
            return {"slots": to_json(list(value.all), arrays)}
    if (tag := _TAGS.get(type(value))) in PARAMETERS:
        return {tag: parameters_to_json(value, arrays)}
    if tag in RECORDS:
        return {
            tag: {f.name: to_json(getattr(value, f.name), arrays) for f in fields(RECORDS[tag])}
        }
    raise TypeError(f"A {type(value).__name__} is not data.")


def parameters_to_json(owner: BaseEstimator, arrays: Arrays) -> dict[str, Json]:
    """Return the parameters that are data."""
    parameters = {}
    for name, value in owner.get_params(deep=False).items():
        with suppress(TypeError):
            parameters[name] = to_json(value, arrays)
    return parameters


def from_json(value: Json, arrays: Arrays) -> Json:
    """Return the value that `to_json` was given."""
    if isinstance(value, list):
        return [from_json(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    [(tag, content)] = value.items()
    if tag in RECORDS:
        return RECORDS[tag](
            **{f.name: from_json(content[f.name], arrays) for f in fields(RECORDS[tag])}
        )
    if tag in PARAMETERS:
        return PARAMETERS[tag](**mapping_from_json(content, arrays))
    if tag == "array":
        return arrays[content]
    if tag == "texts":
        return np.array(content, object)
    return (_CONTAINERS | ENUMS)[tag](from_json(content, arrays))


def mapping_from_json(stored: dict[str, Json], arrays: Arrays) -> dict[str, Json]:
    """Read values under their names."""
    return {name: from_json(value, arrays) for name, value in stored.items()}
