"""From format 1 to format 2: fill in what format 1 took for granted."""

import re
from collections import Counter

import numpy as np

from sklearn_dsgas.persistence.archive import Arrays, Json


def migrate(header: Json, arrays: Arrays) -> None:
    """Bring a file's header and arrays to the current version, in place."""
    if header["version"] > 1:
        return
    [(kind, encoder)] = header["encoder"].items()
    if kind == "NodeEncoder":
        encoder["encoder"] = _encoder(encoder["encoder"]["Encoder"], arrays)
    else:
        header["encoder"] = _encoder(encoder, arrays)
    if "weights/whitening.mean" in arrays:
        arrays["weights/whitening.max_size"] = np.array(np.inf, np.float32)
    if classifier := header.get("classifier"):
        marker = classifier["parameters"].get("unlabelled", -1)
        classifier["state"] |= {"unlabelled_": marker, "negative_": 0}


def _encoder(old: Json, arrays: Arrays) -> Json:
    arrays["values/none"] = np.empty(0, np.int64)
    new: Json = {}
    for kind in ("node", "edge"):
        scaler = old[f"{kind}s"]["ColumnScaler"]
        names, _ = scaler.pop("names")["tuple"], scaler.pop("kind")
        n_columns = len(arrays[scaler["numeric"]["array"]]) + len(scaler["vocabularies"]["dict"])
        # Format 1 named columns, not attributes, and only where the user had named those.
        widths = Counter(re.sub(r"\[\d+\]$", "", name) for name in names or [""] * n_columns)
        choice = {
            "kind": kind,
            "widths": _dict(widths),
            "named": bool(names),
            "left_out": _dict({}),
        }
        new[f"{kind}_choice"] = {"AttributeChoice": choice}
        scaler |= {"indicators": {"array": "values/none"}, "max_width": None}
        new[f"{kind}s"] = {"ColumnScaler": scaler}
    mean = old["mean_weight"]
    weights = {
        "mean": mean,
        "signed": False,
        "share_of_ones": 1.0,
        "unweighted": False,
        "counts_repeats": False,
    }
    structure = {"Structure": {"ball_limit": 2**30, "max_counted_nodes": 8192}}
    new |= {
        "weights": {"WeightScaler": weights},
        "structure": structure if old["structural"] else None,
    }
    return {"Encoder": new}


def _dict(items: Json) -> Json:
    return {"dict": [list(pair) for pair in items.items()]}
