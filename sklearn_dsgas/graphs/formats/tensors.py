"""Tensors as numpy or scipy arrays."""

from typing import Any

import numpy as np
import torch
from scipy import sparse


def to_array(value: Any) -> Any:
    """Return a tensor or an array-like as a numpy array, or as a scipy one if it is sparse."""
    if not isinstance(value, torch.Tensor):
        return value if sparse.issparse(value) else np.asarray(value)
    if value.layout != torch.strided:
        entries = value.to_sparse_coo().coalesce()
        ends = tuple(to_array(entries.indices()))
        return sparse.coo_array((to_array(entries.values()), ends), shape=value.shape)
    return (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)
