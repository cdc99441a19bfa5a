"""A stand-in for a GPU, so that device handling is tested on any machine.

Within `second_device()`, a tensor on "meta" holds real values, which live in a CPU tensor. As under
CUDA, it can't meet a CPU tensor or generator, and numpy can't read it. Kernels, capture and memory
are not modelled.
"""

from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE, aten, Generator = "meta", torch.ops.aten, torch.Generator
TRANSFERS = {aten._to_copy, aten.copy_}
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @torch.inference_mode(False)  # A view of a normal tensor must be a normal one.
    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        self = cls._make_wrapper_subclass(
            cls, held.shape, **layout, dtype=held.dtype, device=DEVICE
        )
        self.held = held
        return self

    def __repr__(self):
        return f"Remote({self.held})"

    def __deepcopy__(self, memo):
        copy = Remote(self.held.clone())
        return torch.nn.Parameter(copy, self.requires_grad) if hasattr(self, "_is_param") else copy

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        raise RuntimeError(f"{op}: a tensor was left on the second device")


class RemoteGenerator(Generator):
    device = torch.device(DEVICE)


class Operations(TorchDispatchMode):
    """Runs each operation on the held values, after checking where its operands are."""

    def __init__(self):
        super().__init__()
        self.generators, self.count = [], 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if torch.is_inference_mode_enabled():  # Operations such as reshape then arrive whole.
            with self:
                if (result := op.decompose(*args, **kwargs)) is not NotImplemented:
                    return result
        operands = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
        reads_remote = any(isinstance(x, Remote) for x in operands)
        writes_remote = kwargs["device"].type == DEVICE if kwargs.get("device") else reads_remote
        generator = kwargs.get("generator")
        if generator and writes_remote != (generator._cdata in [g._cdata for g in self.generators]):
            raise RuntimeError(f"{op}: the generator is on another device")
        if not reads_remote and not writes_remote:
            return op(*args, **kwargs)
        if reads_remote and op.overloadpacket not in TRANSFERS:
            check_operands(op, args[0], [x for x in operands if not isinstance(x, Remote)])

        self.count += 1
        plain_args, plain_kwargs = tree_map_only(Remote, lambda x: x.held, (args, kwargs))
        plain_kwargs |= {"device": torch.device("cpu")} if "device" in kwargs else {}
        result = op(*plain_args, **plain_kwargs)
        if op.overloadpacket is aten.copy_:
            return args[0]
        if result is None or not writes_remote:
            return result
        result = tree_map_only(torch.Tensor, Remote, result)
        return return_and_correct_aliasing(op, args, kwargs, result) if reads_remote else result


def check_operands(op, first, on_cpu):
    """CUDA takes CPU tensors only as scalars that it reads, and as indices."""
    if op.overloadpacket in INDEXING and isinstance(first, Remote):
        return
    written = op._schema.is_mutable and any(x is first for x in on_cpu)
    if written or any(x.ndim for x in on_cpu):
        raise RuntimeError(f"{op}: tensors are on two devices")


class Conversions(TorchFunctionMode):
    """Handles the calls that torch answers for "meta" without dispatching an operation."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function in (torch.tensor, torch.as_tensor) and str(kwargs.get("device")) == DEVICE:
            return function(*args, **kwargs | {"device": "cpu"}).to(DEVICE)
        if args and isinstance(args[0], Remote):
            if function is torch.Tensor.tolist or kwargs.get("force"):
                return function(args[0].detach().cpu())
            if function in (torch.Tensor.__getitem__, torch.Tensor.__setitem__):
                key = args[1] if isinstance(args[1], tuple) else (args[1],)
                key = tuple(torch.as_tensor(k) if hasattr(k, "__len__") else k for k in key)
                args = (args[0], key, *args[2:])
        return function(*args, **kwargs)


@contextmanager
def second_device():
    """Yield an object whose ``count`` is the number of operations that ran on the device."""
    operations = Operations()

    class Factory(type):
        def __call__(cls, device="cpu"):
            if str(device) != DEVICE:
                return Generator()
            operations.generators.append(RemoteGenerator())
            return operations.generators[-1]

        def __instancecheck__(cls, value):
            return isinstance(value, Generator)

    with (
        patch("torch.Generator", Factory("Generator", (), {})),
        patch("torch.optim.adam._device_dtype_check_for_fused"),
        operations,
        Conversions(),
    ):
        yield operations
