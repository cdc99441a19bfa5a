"""A layer whose every part is a mixture (the survey's Eq. 17.2 and 17.4)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.aggregation import Messages, UserLayer
from sklearn_dsgas.nn.autognn.messages import Propagation, Reduction
from sklearn_dsgas.nn.autognn.norms import Normalisation
from sklearn_dsgas.nn.autognn.recurrent import LayerAttention
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.layer import EdgeGate, UserLayers
from sklearn_dsgas.nn.mixing import Mixture, by_name, mix
from sklearn_dsgas.spaces import Slots

ACTIVATIONS = {
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "linear": nn.Identity,
    "softplus": nn.Softplus,
    "leaky_relu": nn.LeakyReLU,
    "relu6": nn.ReLU6,
    "elu": nn.ELU,
}


class AutoGNNLayer(nn.Module):
    """Dropout, propagation, aggregation, combination, normalisation, activation and skips.

    It is used as `SharedLayer` is, and has its own normalisations.
    """

    has_skips = True

    def __init__(
        self, depth: int, slots: Slots, k: int, d: int, edge_width: int, user_layers: UserLayers
    ) -> None:
        super().__init__()

        def aggregation(name: str) -> nn.Module:
            return UserLayer(user_layers[name](d, d)) if name in user_layers else Reduction(name)

        def combination(name: str) -> nn.Module:
            mlp = (nn.Linear(d, d), nn.ReLU(), nn.Linear(d, d)) if name == "mlp" else ()
            return nn.Sequential(*mlp)

        makers: dict[str, Callable[[str], nn.Module]] = {
            "propagation": partial(Propagation, d=d),
            "aggregation": aggregation,
            "combination": combination,
            "normalisation": partial(Normalisation, k=k, d=d),
            "activation": lambda name: ACTIVATIONS[name](),
            "joining": partial(Joining, n_states=depth + 1, d=d),
        }
        self.depth, self.k = depth, k
        self.project, self.gate = nn.Linear(d, d), EdgeGate(edge_width)
        self.rates = [float(rate) for rate in slots[f"dropout_{depth}"]]
        skips = [slots[f"skip_{depth}_{j}"] for j in range(depth)]
        self.skips = {j: options.index("on") for j, options in enumerate(skips) if "on" in options}
        self.parts = nn.ModuleDict(
            {kind: by_name(slots[f"{kind}_{depth}"], make) for kind, make in makers.items()}
        )

    def convolve(self, h: Tensor, batch: Batch, mixture: Mixture) -> Tensor:
        """Pass the messages; see `SharedLayer.convolve`."""
        x = self.project(self._drop(h, batch, mixture)).expand(self.k, -1, -1)
        weight = self._mix("propagation", mixture, lambda part: part(x, batch))
        weight = weight if (gate := self.gate(batch)) is None else weight * gate

        def aggregate(part: nn.Module) -> Tensor:
            if isinstance(part, UserLayer):
                return part(Messages(x, batch))[0].x
            return part(x, weight, batch)

        both = x[:, batch.rows] + self._mix("aggregation", mixture, aggregate)
        return self._mix("combination", mixture, lambda part: part(both))

    def activate(self, x: Tensor, states: list[Tensor], batch: Batch, mixture: Mixture) -> Tensor:
        """Finish the layer; see `SharedLayer.activate`."""
        x = self._mix("normalisation", mixture, lambda part: part(x, batch))
        x = self._mix("activation", mixture, lambda part: part(x))
        gates = {j: mixture[f"skip_{self.depth}_{j}"][:, on] for j, on in self.skips.items()}
        off = x.new_zeros(self.k)
        skips = [(gates.get(j, off)[:, None, None], h) for j, h in enumerate(states)]
        return self._mix("joining", mixture, lambda part: part(x, skips))

    def _mix(self, kind: str, mixture: Mixture, run: Callable[[Any], Tensor]) -> Tensor:
        return mix(mixture[f"{kind}_{self.depth}"], map(run, self.parts[kind].children()))

    def _drop(self, h: Tensor, batch: Batch, mixture: Mixture) -> Tensor:
        if batch.generator is None or not any(self.rates):
            return h
        uniform = torch.empty_like(h[:1]).uniform_(generator=batch.generator)
        masks = ((uniform >= rate).to(h.dtype) / (1 - rate) for rate in self.rates)
        return h * mix(mixture[f"dropout_{self.depth}"], masks)


class Joining(nn.Module):
    """Joins a layer's output with earlier states (Xu et al. 2018)."""

    def __init__(self, name: str, n_states: int, d: int) -> None:
        super().__init__()
        self.name = name
        self.out = nn.Linear(n_states * d, d) if name == "concat" else nn.Identity()
        self.join = LayerAttention(d) if name == "lstm" else nn.Identity()

    def forward(self, x: Tensor, skips: list[tuple[Tensor, Tensor]]) -> Tensor:
        """Join `x` with states of its shape (k, n_nodes, d), each with a gate from 0 to 1."""
        if self.name == "sum":
            return sum((gate * h for gate, h in skips), x)
        # What stands in for a closed skip leaves the result as if the skip were not there.
        closed = torch.zeros_like(x) if self.name == "concat" else x
        states = [*(closed.lerp(h, gate) for gate, h in skips), x]
        if self.name == "max":
            return torch.stack(states).max(0).values
        return self.out(torch.cat(states, -1)) if self.name == "concat" else self.join(states)


class DenseLayers(nn.Module):
    """A mixture over how many dense layers run, before or after the message passing."""

    def __init__(self, slot: str, options: Sequence[str], d: int) -> None:
        super().__init__()
        self.slot, self.depths = slot, [int(option) for option in options]
        self.layers = nn.ModuleList(nn.Linear(d, d) for _ in range(max(self.depths)))

    def forward(self, h: Tensor, mixture: Mixture) -> Tensor:
        """Apply the layers to states of shape (k, n_nodes, d)."""
        states = [h]
        for layer in self.layers:
            # The gain makes up for what ReLU and nn.Linear's first weights take away.
            states.append(layer(states[-1].relu()) * 6**0.5)
        return mix(mixture[self.slot], (states[depth] for depth in self.depths))
