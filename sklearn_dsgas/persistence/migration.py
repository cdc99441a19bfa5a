"""From format 1 to format 2: write down what format 1 took for granted.

The numbers here are format 1's, and never change.
"""

import re
from collections import Counter

import numpy as np

from sklearn_dsgas.persistence.archive import Arrays, Json

_TAGS = {
    "Architecture": "architecture",
    "SearchSpace": "dsgas_space",
    "AutoGNNSpace": "autognn_space",
    "DSGAS": "dsgas",
    "Gumbel": "gumbel",
    "Trials": "trials",
    "GraphCL": "graphcl",
    "LaGraph": "lagraph",
    "Neighbours": "neighbours",
    "Patterns": "patterns",
}
_UNUSED_BY_GUMBEL = ("augmentations", "temperature_range", "weight_ratio", "dropout")
_WEIGHTS = {
    "network.dense.pre_layers.": "network.before.0.",
    "network.dense.post_layers.": "network.after.0.",
    "whitening.": "output.blocks.",
}
_CONSTANTS = {
    "norm_eps": 1e-5,
    "output_eps": 1e-3,
    "graph_norm_eps": 1e-2,
    "root_floor": 1e-2,
    "sort_nodes": 5,
    "n_groups": 4,
    "group_share": 0.01,
    "code_width": 16,
}
_STRUCTURE = {
    "ball_limit": 2**30,
    "max_counted_nodes": 8192,
    "radius": 5,
    "degree_knots": {"tuple": [1, 2, 3, 4, 6, 10, 20]},
}
_CONTENTS = {"attributes": "attributes", **dict.fromkeys(("own", "near", "far"), "hops")}
_MAX_MAGNITUDE = 1e4
_NOTHING: Json = {"dict": []}


def migrate(header: Json, arrays: Arrays) -> None:
    """Bring a file's header and arrays to the current version, in place."""
    if header["version"] > 1:
        return
    on_nodes = header.pop("estimator") == "DSGASNodeTransformer"
    network = dict(header.pop("network")["dict"])
    header["level"] = "nodes" if on_nodes else "graphs"
    header["parameters"] = {name: _retagged(value) for name, value in header["parameters"].items()}
    state = {
        "encoder": _encoder(header.pop("encoder"), arrays),
        "blueprint": {"blueprint": _blueprint(network, on_nodes)},
        "fixed": _retagged(network["design"]),
        "settings": network["settings"],
        "clarity": _NOTHING,
    }
    header["model"] = {"model": state}
    for name in list(arrays):
        for old, new in _WEIGHTS.items():
            if name.startswith(f"weights/{old}"):
                arrays[name.replace(old, new, 1)] = arrays.pop(name)
    if on_nodes:
        output = {"learned_scale": 0.35 * arrays.pop("weights/trust"), "least_length": 1e-2}
    else:
        k, _, width = arrays["weights/output.blocks.matrix"].shape
        output = {
            "row_power": 0.6,
            "row_floor": 0.1,
            "max_size": np.inf,
            "centre": np.zeros(k * width),
        }
    arrays |= {f"weights/output.{name}": np.array(x, np.float32) for name, x in output.items()}
    if classifier := header.get("classifier"):
        marker = classifier["parameters"].get("unlabelled", -1)
        classifier["state"] |= {
            "unlabelled_": marker,
            "negative_": 0,
            "head_": "linear",
            "kernel_": None,
            "networks_": {"tuple": []},
            "baseline_": None if on_nodes else classifier["state"]["intercept_"],
            "predictor_": "embeddings",
            "architecture_": None,
            "validation_losses_": _NOTHING,
            "trials_": _NOTHING,
        }


def _retagged(value: Json) -> Json:
    if not isinstance(value, dict) or (name := next(iter(value))) not in _TAGS:
        return value
    if name == "Architecture":
        return {"architecture": value[name] | {"clarity": _NOTHING}}
    dead = _UNUSED_BY_GUMBEL if name == "Gumbel" else ()
    return {_TAGS[name]: {k: _retagged(item) for k, item in value[name].items() if k not in dead}}


def _blueprint(network: Json, on_nodes: bool) -> Json:
    layout, slots = dict(network["layout"]["dict"]), []
    for name, options in network["slots"]["dict"]:
        kind = name.rstrip("_0123456789")
        layer, source = [*map(int, re.findall(r"\d+", name)), None, None][:2]
        slot = {"kind": {"slot_kind": kind}, "options": options, "layer": layer, "source": source}
        slots.append({"slot": slot})
    groups = [
        {
            "group": {
                "name": name,
                "width": width,
                "content": {"content": _CONTENTS.get(name, "structure")},
            }
        }
        for name, width in layout["widths"]["dict"]
    ]
    for_nodes = {"wide": "nodes", "searched": "shared_nodes"}
    is_autognn = "propagation_1" in dict(network["slots"]["dict"])
    return {
        "slots": {"slots": slots},
        "k": network["k"],
        "hidden_size": network["hidden_size"],
        "layout": {
            "layout": {
                "groups": {"tuple": groups},
                "edge_width": layout["edge_width"],
            }
        },
        "layers": {"layer_style": "autognn" if is_autognn else "shared"},
        "readout": {
            "readout_style": for_nodes[network["readout"]] if on_nodes else network["readout"]
        },
        "own_layers": {"tuple": network["own_layers"]},
        "poolings": {"tuple": []},
        "counts": {"tuple": []},
        "separates": False,
        "factor_size": None,
        "constants": {"constants": _CONSTANTS},
    }


def _encoder(stored: Json, arrays: Arrays) -> Json:
    [(name, old)] = stored.items()
    if name == "NodeEncoder":
        inner, share = _encoder(old["encoder"], arrays), old.pop("trust")
        numbers = {
            "neighbour_weight": share,
            "hops": 10,
            "length_power": 0.5,
            "degree_weight": 0.15,
            "hops_apart": 0,
            "apart_gain": 0.0,
        }
        return {"node_encoder": old | numbers | {"encoder": inner}}

    weights = {
        "mean": old["mean_weight"],
        "signed": False,
        "share_of_ones": 1.0,
        "unweighted": False,
        "name": None,
        "declined": False,
        "counts_repeats": False,
        "max_magnitude": _MAX_MAGNITUDE,
    }
    new: Json = {"weights": {"weight_scaler": weights}, "adds_strength": False, "factors": None}
    new |= {"chemistry": None, "position": None, "ignores_blank": False}
    new["structure"] = {"structure": _STRUCTURE} if old["structural"] else None
    arrays["values/none"] = np.empty(0, np.int64)
    for kind in ("node", "edge"):
        scaler = old[f"{kind}s"]["ColumnScaler"]
        names = scaler["names"]["tuple"]
        n_columns = len(arrays[scaler["numeric"]["array"]]) + len(scaler["vocabularies"]["dict"])
        # Format 1 named columns, not attributes, and only where the user had named those.
        widths = Counter(re.sub(r"\[\d+\]$", "", name) for name in names or [""] * n_columns)
        choice = {
            "kind": kind,
            "widths": {"dict": [*map(list, widths.items())]},
            "named": bool(names),
        }
        new[f"{kind}_choice"] = {"attribute_choice": choice | {"left_out": _NOTHING}}
        scaler |= {"indicators": {"array": "values/none"}, "max_width": None}
        new[f"{kind}s"] = {"column_scaler": scaler | {"max_magnitude": _MAX_MAGNITUDE}}
    return {"encoder": new}
