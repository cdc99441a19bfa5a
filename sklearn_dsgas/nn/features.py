"""Feature matrices on the device, dense or sparse behind the same functions."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sklearn_dsgas.graphs import Matrix
from sklearn_dsgas.nn.sparse import SparsityPattern
from sklearn_dsgas.nn.tall import product


class SparseRows(NamedTuple):
    """A matrix in CSR form."""

    ptr: Tensor
    column: Tensor
    values: Tensor
    width: int


type Features = Tensor | SparseRows
type Rows = Tensor | slice


def to_features(matrix: Matrix, device: torch.device, dtype: torch.dtype) -> Features:
    """Put a numpy or scipy matrix on the device."""
    if isinstance(matrix, np.ndarray):
        return torch.as_tensor(matrix, dtype=dtype, device=device).contiguous()
    return SparseRows(
        torch.as_tensor(matrix.indptr, dtype=torch.long, device=device),
        torch.as_tensor(matrix.indices, dtype=torch.long, device=device),
        torch.as_tensor(matrix.data, dtype=dtype, device=device),
        matrix.shape[1],
    )


def dense(x: Features) -> Tensor:
    """Return features that their encoder always makes dense."""
    assert isinstance(x, Tensor)
    return x


def take_rows(x: Features, rows: Rows) -> Features:
    """Return the given rows of a matrix."""
    if isinstance(x, Tensor):
        return x[rows] if isinstance(rows, slice) else x.index_select(0, rows)
    starts = x.ptr[:-1][rows]
    counts = x.ptr[1:][rows] - starts
    ptr = torch.nn.functional.pad(counts.cumsum(0), (1, 0))
    shift = (starts - ptr[:-1]).repeat_interleave(counts)
    entries = shift + torch.arange(len(shift), device=shift.device)
    return SparseRows(ptr, x.column[entries], x.values[entries], x.width)


def project(x: Features, weight: Tensor) -> Tensor:
    """Multiply by each stream's weight, of shape (k, width, d), to shape (k, n_rows, d)."""
    if isinstance(x, Tensor):
        return product(x.expand(len(weight), -1, -1), weight)
    row = torch.repeat_interleave(x.ptr.diff(), output_size=len(x.column))
    return SparsityPattern(row, x.column, (len(x.ptr) - 1, x.width)).multiply(x.values, weight)


def project_all(groups: Iterable[Features], weights: Iterable[Tensor]) -> Tensor:
    """Return the sum of `project` over groups of columns, accumulated in one buffer."""
    (x, weight), *others = zip(groups, weights, strict=True)
    # Autograd forbids changing the sparse product's result in place.
    out = project(x, weight) if isinstance(x, Tensor) else project(x, weight).clone()
    for x, weight in others:
        # baddbmm_ is faster, but on AMD its rounding moves a saved model's rows.
        out += project(x, weight)
    return out


def sketch(x: Features, n_planes: int, generator: torch.Generator) -> Tensor:
    """Project on random directions, to shape (1, n_rows, n_planes)."""
    like, width = (x, x.shape[1]) if isinstance(x, Tensor) else (x.values, x.width)
    return project(x, normal(like, (1, width, n_planes), generator))


def normal(
    like: Tensor, shape: tuple[int, ...], generator: torch.Generator, std: float = 1.0
) -> Tensor:
    """Draw where the generator is, so that one on the CPU gives every device the same numbers."""
    draws = like.new_empty(shape, device=generator.device).normal_(0, std, generator=generator)
    return draws.to(like.device)
