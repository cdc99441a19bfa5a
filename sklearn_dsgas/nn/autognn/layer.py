"""A layer whose every part is a mixture (the survey's Eq. 17.2 and 17.4)."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from sklearn_dsgas.nn.aggregation import Messages, UserLayer
from sklearn_dsgas.nn.autognn.messages import Propagation, Reduction
from sklearn_dsgas.nn.autognn.norms import Normalisation
from sklearn_dsgas.nn.autognn.recurrent import LayerAttention
from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.blueprint import Blueprint
from sklearn_dsgas.nn.layer import EdgeGate, Layer, UserLayers
from sklearn_dsgas.nn.mixing import Mixture, by_name, mix
from sklearn_dsgas.spaces import Kind, Slot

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


class AutoGNNLayer(Layer):
    """Dropout, propagation, aggregation, combination, normalisation, activation and skips."""

    has_skips = True

    def __init__(self, blueprint: Blueprint, depth: int, user_layers: UserLayers) -> None:
        super().__init__()
        slots, d = blueprint.slots, blueprint.hidden_size

        def aggregation(name: str) -> nn.Module:
            own = name in blueprint.own_layers
            return UserLayer(user_layers[name](d, d)) if own else Reduction(name)

        def combination(name: str) -> nn.Module:
            mlp = (nn.Linear(d, d), nn.ReLU(), nn.Linear(d, d)) if name == "mlp" else ()
            return nn.Sequential(*mlp)

        makers: dict[Kind, Callable[[str], nn.Module]] = {
            Kind.PROPAGATION: partial(Propagation, d=d),
            Kind.AGGREGATION: aggregation,
            Kind.COMBINATION: combination,
            Kind.NORMALISATION: partial(Normalisation, blueprint=blueprint),
            Kind.ACTIVATION: lambda name: ACTIVATIONS[name](),
            Kind.JOINING: partial(Joining, n_states=depth + 1, d=d),
        }
        self.k, self.slots = blueprint.k, {kind: slots.one(kind, depth) for kind in makers}
        self.project, self.gate = nn.Linear(d, d), EdgeGate(blueprint.layout.edge_width)
        self.dropout = slots.one(Kind.DROPOUT, depth)
        self.rates = [float(rate) for rate in self.dropout.options]
        self.skips = [slot for slot in slots.of(Kind.SKIP, depth) if "on" in slot.options]
        self.parts = nn.ModuleDict(
            {kind.value: by_name(self.slots[kind].options, make) for kind, make in makers.items()}
        )

    def convolve(self, h: Tensor, batch: Batch, mixture: Mixture) -> Tensor:
        """Pass the messages; see `Layer.convolve`."""
        x = self.project(self._drop(h, batch, mixture)).expand(self.k, -1, -1)
        weight = self._mix(Kind.PROPAGATION, mixture, lambda part: part(x, batch))
        weight = weight if (gate := self.gate(batch)) is None else weight * gate

        def aggregate(part: nn.Module) -> Tensor:
            if isinstance(part, UserLayer):
                return part(Messages(x, batch))[0].x
            return part(x, weight, batch)

        both = x[:, batch.rows] + self._mix(Kind.AGGREGATION, mixture, aggregate)
        return self._mix(Kind.COMBINATION, mixture, lambda part: part(both))

    def activate(self, x: Tensor, states: list[Tensor], batch: Batch, mixture: Mixture) -> Tensor:
        """Finish the layer; see `Layer.activate`."""
        x = self._mix(Kind.NORMALISATION, mixture, lambda part: part(x, batch))
        x = self._mix(Kind.ACTIVATION, mixture, lambda part: part(x))
        gates = {s.source: mixture[s.name][:, s.options.index("on")] for s in self.skips}
        off = x.new_zeros(self.k)
        skips = [(gates.get(j, off)[:, None, None], h) for j, h in enumerate(states)]
        return self._mix(Kind.JOINING, mixture, lambda part: part(x, skips))

    def _mix(self, kind: Kind, mixture: Mixture, run: Callable[[nn.Module], Tensor]) -> Tensor:
        return mix(mixture[self.slots[kind].name], map(run, self.parts[kind].children()))

    def _drop(self, h: Tensor, batch: Batch, mixture: Mixture) -> Tensor:
        if batch.generator is None or not any(self.rates):
            return h
        uniform = torch.empty_like(h[:1]).uniform_(generator=batch.generator)
        masks = ((uniform >= rate).to(h.dtype) / (1 - rate) for rate in self.rates)
        return h * mix(mixture[self.dropout.name], masks)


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

    def __init__(self, slot: Slot, d: int) -> None:
        super().__init__()
        self.slot, self.depths = slot.name, [int(option) for option in slot.options]
        self.layers = nn.ModuleList(nn.Linear(d, d) for _ in range(max(self.depths)))

    def forward(self, h: Tensor, mixture: Mixture) -> Tensor:
        """Apply the layers to states of shape (k, n_nodes, d)."""
        states = [h]
        for layer in self.layers:
            # The gain makes up for what ReLU and nn.Linear's first weights take away.
            states.append(layer(states[-1].relu()) * 6**0.5)
        return mix(mixture[self.slot], (states[depth] for depth in self.depths))
