"""Build modules from a private generator."""

from collections.abc import Callable, Sequence

import torch
from torch.overrides import TorchFunctionMode

_DRAWS = {
    "uniform_", "normal_", "kaiming_uniform_", "kaiming_normal_", "bernoulli_", "random_",
    "rand", "randn", "randint", "randperm", "normal",
}  # fmt: skip


class Seeded(TorchFunctionMode):
    """A context in which this thread's random initialisers draw from `generator`.

    Layers such as ``nn.Linear`` take no generator, and seeding the global one would
    disturb the caller and race with other threads.
    """

    def __init__(self, generator: torch.Generator) -> None:
        super().__init__()
        self.generator = generator

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: Sequence[type],
        args: Sequence[object] = (),
        kwargs: dict[str, object] | None = None,
    ) -> object:
        kwargs = kwargs or {}
        if func.__name__ in _DRAWS and kwargs.get("generator") is None:
            kwargs = {**kwargs, "generator": self.generator}
        return func(*args, **kwargs)
