"""The products that a GPU computes in parts, against plain dense ones."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from sklearn_dsgas.nn.sparse import SparsityPattern
from sklearn_dsgas.nn.tall import PART, over_rows, product
from tests.second_device import DEVICE, second_device

DEVICES = [DEVICE, pytest.param("cuda", marks=pytest.mark.gpu)]
LENGTHS = st.lists(st.sampled_from([0, 1, 63, 64, 65, 128, 300]), max_size=5).map(
    lambda lengths: torch.tensor([*lengths, 200])
)


def drawn(*shapes):
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=generator, dtype=torch.float64) for shape in shapes]


def assert_same(ours, plain, inputs, device):
    """Compare the results, and the gradients of all inputs."""

    def results(function, place):
        leaves = [x.to(place, copy=True).requires_grad_() for x in inputs]
        out = function(*leaves)
        return [x.detach().cpu() for x in (out, *torch.autograd.grad(out.sin().sum(), leaves))]

    expected = results(plain, "cpu")
    with second_device():
        found = results(ours, device)
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("n", [5, 5 * PART, 5 * PART + 1])
def test_tall_products(n, device):
    def ours(x, weight, bias, share):
        return over_rows(share, product(x.cos(), weight, onto=product(x, weight, bias)))

    def plain(x, weight, bias, share):
        return share.T @ ((x + x.cos()) @ weight + bias)

    assert_same(ours, plain, drawn((2, n, 3), (2, 3, 4), (4,), (n, 1)), device)


@pytest.mark.parametrize("device", DEVICES)
@given(lengths=LENGTHS)
def test_sums_and_maxima_of_long_rows(lengths, device):
    row = torch.repeat_interleave(lengths)
    column = torch.arange(len(row))
    live, members = (column % 3 > 0).double(), F.one_hot(row).T

    def ours(values, x):
        pattern = SparsityPattern(row.to(device), column.to(device), members.shape)
        return pattern.multiply(values, x) + pattern.maximum(live.to(device), x)

    def plain(values, x):
        top = torch.where((members * live > 0)[..., None], x[:, None], -torch.inf).amax(2)
        return (members * values[:, None]) @ x + top.nan_to_num(neginf=0)

    assert_same(ours, plain, drawn((2, len(row)), (2, len(row), 3)), device)
