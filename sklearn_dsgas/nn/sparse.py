"""One sparse product for messages, pooling and sparse features."""

import warnings
from functools import cached_property, partial

import torch
from torch import Tensor
from torch.nn import functional as F

from sklearn_dsgas.nn.context import Context

# Torch says these once a process, about a layout that users of this package never see.
warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)", module=__name__)

LONG_ROW, RUN = 16, 64
"""A GPU sums a row serially, so where the mean row is longer than the first, it sums runs first."""


class SparsityPattern:
    """Where a sparse matrix has entries; their values are given with each product.

    Parameters
    ----------
    row, column : Tensor of shape (n_entries,)
        The entries' positions, sorted by row.
    shape : tuple of int
        The matrix's numbers of rows and columns.
    """

    def __init__(self, row: Tensor, column: Tensor, shape: tuple[int, int]) -> None:
        self.row, self.column, self.shape = row, column, shape
        self._diagonals: dict[int, tuple[Tensor, Tensor]] = {}
        self._runs: dict[int, tuple[Tensor, Tensor, Tensor]] = {}

    def multiply(self, values: Tensor, x: Tensor) -> Tensor:
        """Multiply every stream by the matrix.

        Parameters
        ----------
        values : Tensor of shape (n_entries,) or (k, n_entries)
            The entries, shared or for each stream.
        x : Tensor of shape (k, n_columns, d)

        Returns
        -------
        Tensor of shape (k, n_rows, d)
        """
        values = values.expand(x.shape[0], -1)
        is_traced = torch.is_grad_enabled() and (values.requires_grad or x.requires_grad)
        return _Product.apply(self, values, x) if is_traced else _product(self, values, x)

    def row_sum(self, values: Tensor) -> Tensor:
        """Sum values of shape (..., n_entries) over each row, to (..., n_rows)."""
        total = values.new_zeros(*values.shape[:-1], self.shape[0])
        return total.scatter_add_(-1, self.row.expand_as(values), values)

    def softmax(self, scores: Tensor, weight: Tensor) -> Tensor:
        """Normalise ``weight * exp(scores)``, of shape (k, n_entries), over each row."""
        # An entry of weight zero must neither set the shift nor overflow.
        return _Softmax.apply(self, scores + weight.log())

    def maximum(self, live: Tensor, x: Tensor) -> Tensor:
        """Return each row's maximum, or zero, where every entry has a column of its own.

        `x` has shape (k, n_entries, d), and only the entries count where `live` is one.
        """
        return _Maximum.apply(self, live, x)

    @cached_property
    def transposed(self) -> tuple["SparsityPattern", Tensor]:
        """The transposed pattern, and the order in which it holds the entries."""
        row, order = self.column.sort(stable=True)
        return SparsityPattern(row, self.row[order], (self.shape[1], self.shape[0])), order

    def diagonal(self, k: int) -> tuple[Tensor, Tensor]:
        """Return the CSR offsets and columns of `k` copies along a diagonal."""
        if k not in self._diagonals:
            n_columns, n_entries = self.shape[1], len(self.row)
            small = k * max(n_entries, n_columns) < 2**31
            copy = torch.arange(k, device=self.row.device)[:, None]
            ends = self.row_sum(torch.ones_like(self.row)).cumsum(0)
            offsets = F.pad((ends + copy * n_entries).flatten(), (1, 0))
            columns = (self.column + copy * n_columns).flatten()
            self._diagonals[k] = (offsets.int(), columns.int()) if small else (offsets, columns)
        return self._diagonals[k]

    def runs(self, k: int) -> tuple[Tensor, Tensor, Tensor]:
        """Cut the rows of `diagonal` at every `RUN` entries.

        Returns the runs' offsets among the entries, the rows' among the runs, and a range of runs.
        """
        if k not in self._runs:
            offsets, columns = self.diagonal(k)
            count = partial(torch.arange, dtype=offsets.dtype, device=offsets.device)
            starts = torch.cat([offsets, count(0, len(columns), RUN)]).sort().values
            rows = count(len(offsets)) + (offsets + RUN - 1) // RUN
            self._runs[k] = starts, rows, count(len(starts) - 1)
        return self._runs[k]


def _product(pattern: SparsityPattern, values: Tensor, x: Tensor) -> Tensor:
    k, _, d = x.shape
    offsets, columns = pattern.diagonal(k)
    flat, weights = x.detach().contiguous().view(-1, d), values.detach().contiguous().view(-1)
    # On CPU this is three times as fast as torch.sparse.mm.
    add = partial(F.embedding_bag, mode="sum", include_last_offset=True)
    if x.is_cpu or len(pattern.row) <= LONG_ROW * pattern.shape[0]:
        out = add(columns, flat, offsets, per_sample_weights=weights)
    else:
        starts, rows, runs = pattern.runs(k)
        out = add(runs, add(columns, flat, starts, per_sample_weights=weights), rows)
    return out.view(k, pattern.shape[0], d)


def _entry_products(pattern: SparsityPattern, left: Tensor, right: Tensor) -> Tensor:
    """Return ``left @ right.mT`` at the pattern's entries, of shape (k, n_entries)."""
    if not left.is_cpu:
        return (left[:, pattern.row] * right[:, pattern.column]).sum(-1)
    offsets, columns = pattern.diagonal(len(left))
    left, right = left.flatten(0, 1), right.flatten(0, 1)
    zeros = left.new_zeros(len(columns))
    shape = (len(left), len(right))
    entries = torch.sparse_csr_tensor(offsets, columns, zeros, shape, check_invariants=False)
    torch.sparse.sampled_addmm(entries, left, right.T, beta=0, out=entries)
    return entries.values().view(-1, len(pattern.row))


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Context[SparsityPattern], pattern: SparsityPattern, values: Tensor, x: Tensor
    ) -> Tensor:
        ctx.kept = pattern
        ctx.save_for_backward(values, x if values.requires_grad else None)
        return _product(pattern, values, x)

    @staticmethod
    def backward(ctx: Context[SparsityPattern], grad: Tensor) -> tuple[Tensor | None, ...]:
        values, x = ctx.saved_tensors
        grad_values = grad_x = None
        if ctx.needs_input_grad[1]:
            grad_values = _entry_products(ctx.kept, grad, x)
        if ctx.needs_input_grad[2]:
            transposed, order = ctx.kept.transposed
            grad_x = _product(transposed, values.gather(1, order.expand_as(values)), grad)
        return None, grad_values, grad_x


class _Softmax(torch.autograd.Function):
    """Written out because autograd takes three times as many operations."""

    @staticmethod
    def forward(ctx: Context[SparsityPattern], pattern: SparsityPattern, scores: Tensor) -> Tensor:
        row = pattern.row.expand_as(scores)
        top = scores.new_full((len(scores), pattern.shape[0]), torch.finfo(scores.dtype).min)
        power = (scores - top.scatter_reduce_(1, row, scores, "amax").gather(1, row)).exp_()
        shares = power.div_(pattern.row_sum(power).clamp_(min=1e-30).gather(1, row))
        ctx.kept = pattern
        ctx.save_for_backward(shares, row)
        return shares

    @staticmethod
    def backward(ctx: Context[SparsityPattern], grad: Tensor) -> tuple[None, Tensor]:
        shares, row = ctx.saved_tensors
        grad = grad * shares
        return None, grad.addcmul_(shares, ctx.kept.row_sum(grad).gather(1, row), value=-1)


class _Maximum(torch.autograd.Function):
    """Written out because the backward of scatter_reduce makes many more passes."""

    @staticmethod
    def forward(
        ctx: Context[SparsityPattern], pattern: SparsityPattern, live: Tensor, x: Tensor
    ) -> Tensor:
        (k, _, d), n_rows = x.shape, pattern.shape[0]
        n = n_rows + 1  # The last row takes the entries that don't count.
        starts = torch.arange(0, k * n, n, device=x.device)[:, None]
        index = (torch.where(live > 0, pattern.row, n_rows) + starts).flatten()
        top = x.new_zeros(k * n, d)
        spread = index[:, None].expand(-1, d)
        top.scatter_reduce_(0, spread, x.reshape(-1, d), "amax", include_self=False)
        ctx.kept = pattern
        ctx.save_for_backward(x, live, top, index)
        return top.view(k, n, d)[:, :n_rows]

    @staticmethod
    def backward(ctx: Context[SparsityPattern], grad: Tensor) -> tuple[None, None, Tensor]:
        x, live, top, index = ctx.saved_tensors
        is_top = top.index_select(0, index).view_as(x).eq_(x)
        share = F.pad(grad / ctx.kept.multiply(live, is_top).clamp(min=1), (0, 0, 0, 1))
        return None, None, is_top.mul_(share.flatten(0, 1).index_select(0, index).view_as(x))
