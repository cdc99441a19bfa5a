"""A layer whose every part is a mixture (the survey's Eq. 17.2 and 17.4)."""

from collections.abc import Callable
from functools import partial, reduce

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
        gate, uniform = self.gate(batch), None
        if batch.generator is not None and any(self.rates):
            uniform = torch.empty_like(h[:1]).uniform_(generator=batch.generator)

        def run(own: Mixture, h: Tensor) -> Tensor:
            if uniform is not None:
                h = h * _mix(own, self.dropout.name, lambda i: _mask(uniform, self.rates[i]))
            x = self.project(h)
            weight = self._mix(Kind.PROPAGATION, own, lambda part: part(x, batch))
            weight = weight if gate is None else weight * gate

            def aggregate(part: nn.Module) -> Tensor:
                if isinstance(part, UserLayer):
                    return part(Messages(x, batch))[0].x
                return part(x, weight, batch)

            both = x[:, batch.rows] + self._mix(Kind.AGGREGATION, own, aggregate)
            return self._mix(Kind.COMBINATION, own, lambda part: part(both))

        return self._by_factor(run, mixture, h)

    def activate(self, x: Tensor, states: list[Tensor], batch: Batch, mixture: Mixture) -> Tensor:
        """Finish the layer; see `Layer.activate`."""

        def run(own: Mixture, x: Tensor, *states: Tensor) -> Tensor:
            x = self._mix(Kind.NORMALISATION, own, lambda part: part(x, batch, own.factors))
            x = self._mix(Kind.ACTIVATION, own, lambda part: part(x))
            gates = {
                slot.source: own[slot.name][:, on, None, None]
                for slot in self.skips
                if (on := slot.options.index("on")) in own.used(slot.name)
            }
            skips = [(gates.get(j), h) for j, h in enumerate(states)]
            return self._mix(Kind.JOINING, own, lambda part: part(x, skips))

        return self._by_factor(run, mixture, x, *states)

    def _by_factor(self, run: Callable[..., Tensor], mixture: Mixture, *xs: Tensor) -> Tensor:
        """Run the factors one by one where their options differ, so that none runs another's."""
        slots = (self.dropout, *self.slots.values(), *self.skips)
        mixtures = mixture.apart([slot.name for slot in slots])
        parts = (x.expand(self.k, -1, -1).chunk(len(mixtures)) for x in xs)
        return torch.cat([run(*own) for own in zip(mixtures, *parts, strict=True)])

    def _mix(self, kind: Kind, mixture: Mixture, run: Callable[[nn.Module], Tensor]) -> Tensor:
        parts = list(self.parts[kind].children())
        return _mix(mixture, self.slots[kind].name, lambda i: run(parts[i]))


def _mix(mixture: Mixture, slot: str, run: Callable[[int], Tensor]) -> Tensor:
    """Mix the outputs of those options that have any weight."""
    if len(used := mixture.used(slot)) == 1:
        return run(used[0])
    return mix(torch.stack([mixture[slot][:, i] for i in used], dim=1), map(run, used))


def _mask(uniform: Tensor, rate: float) -> Tensor:
    return (uniform >= rate).to(uniform.dtype) / (1 - rate)


class Joining(nn.Module):
    """Joins a layer's output with earlier states (Xu et al. 2018)."""

    def __init__(self, name: str, n_states: int, d: int) -> None:
        super().__init__()
        self.name = name
        self.out = nn.Linear(n_states * d, d) if name == "concat" else nn.Identity()
        self.join = LayerAttention(d) if name == "lstm" else nn.Identity()

    def forward(self, x: Tensor, skips: list[tuple[Tensor | None, Tensor]]) -> Tensor:
        """Join `x`, of shape (k, n_nodes, d), with states that have gates up to 1; None is 0."""
        if self.name == "sum":
            return sum((gate * h for gate, h in skips if gate is not None), x)
        # What stands in for a closed skip leaves the result as if the skip were not there.
        closed = torch.zeros_like(x) if self.name == "concat" else x
        states = [*(closed if gate is None else closed.lerp(h, gate) for gate, h in skips), x]
        if self.name == "max":
            return reduce(torch.maximum, (h for h in states if h is not x), x)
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
