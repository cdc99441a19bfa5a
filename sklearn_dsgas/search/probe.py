"""Let the data choose each factor's architecture, in closed form and before any training."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from sklearn_dsgas.features import Content
from sklearn_dsgas.graphs import split_by_size
from sklearn_dsgas.nn import Seeded, SuperNetwork
from sklearn_dsgas.nn.blueprint import Constants
from sklearn_dsgas.nn.counts import COUNTERS, learn_subtrees
from sklearn_dsgas.nn.factor_layer import BY_COST
from sklearn_dsgas.nn.hashing import signed_root
from sklearn_dsgas.nn.layer import Layer
from sklearn_dsgas.nn.pooling import Pooled
from sklearn_dsgas.objectives.ridge import loo_residuals
from sklearn_dsgas.search.evidence import (
    Choice,
    Choices,
    cover,
    decide,
    options_of,
    share_out,
    spread,
    with_start,
)
from sklearn_dsgas.search.problem import Problem
from sklearn_dsgas.spaces import Architecture, Kind, LayerStyle, Slot, Slots

WIDTH = 32
"""The probes' hidden size, whatever the model's, so that a narrow model chooses no worse."""
SIZE, LEAST_SAMPLES, MAX_SIZE = 120_000, 256, 500_000
"""The nodes plus edges that the probes see: more, up to the last, to have so many samples."""
MAX_SAMPLES, COUNTED_SAMPLES = 2048, 512

LEAST_PURITY, LEAST_GAIN = 0.02, 0.01
"""The smallest differences that count: in the share of a column's variance that a factor explains,
and in the share of the factor that a layer explains."""
JOINT_WEIGHT = 0.5
"""What an input's columns explain of a factor together counts this much, beside their purity. It
tells the inputs apart where no single column shows the factor."""


def choose_readout(problem: Problem, start: Architecture | str | None) -> Choices:
    """Return the inputs, poolings and counts: a start's, if the space has them, or the data's."""
    choices = Probe(problem).choose_readout() if problem.has_factors else {}
    return with_start(choices, start, problem.slots(None))


class Probe:
    """Untrained networks on a sample of the data, and the choices that they support."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.slots = problem, problem.slots(None)
        self.generator = torch.Generator().manual_seed(problem.seed + 1)
        store = problem.data.store
        order = np.random.default_rng(problem.seed).permutation(len(store))[:MAX_SAMPLES]
        usual, most = (split_by_size(store.sizes[order], size)[0].stop for size in (SIZE, MAX_SIZE))
        self.index = order[: max(usual, min(LEAST_SAMPLES, most))]
        self.batch = store.batch(self.index)

    @cached_property
    def scores(self) -> Tensor:
        """The factors' scores, centred, of shape (n, k)."""
        assert self.batch.scores is not None
        return _centred(self.batch.scores[self.batch.samples])

    @torch.no_grad()
    def choose_readout(self) -> Choices:
        """Choose the inputs, poolings and counts, as far as the network has such slots."""
        choices = self._inputs_and_poolings()
        for slot in self.slots.of(Kind.COUNTS):
            choices[slot.name] = self._counts(slot.options)
        return choices

    @torch.no_grad()
    def choose_layers(self, readout: Choices) -> Choices:
        """Choose, layer by layer, the operation that adds most to what the factor's states explain.

        The target is the factor, and with it the components that no factor holds. The measure is
        the leave-one-out error of a ridge regression.
        """
        k, batch, chosen, taken = self.problem.k, self.batch, {}, options_of(readout)
        network, poolings = self._network(self.slots, k, taken), taken.get(Kind.POOLING, [])
        further = torch.as_tensor(self.problem.data.further[self.index], device=self.scores.device)
        further = _centred(further).expand(k, -1, -1)
        targets = torch.cat([self.scores.T[..., None], further], dim=2)

        h = network.start(batch, network.mixture())
        known = self._columns(h, poolings)
        for slot, layer in zip(self.slots.of(Kind.AGGREGATION), network.layers, strict=True):
            options = sorted(
                slot.options, key=lambda o: BY_COST.index(o) if o in BY_COST else len(BY_COST)
            )

            def run(
                row: Sequence[str], slot: Slot = slot, layer: Layer = layer, h: Tensor = h
            ) -> Tensor:
                network.choose({slot.name: row})
                return layer.activate(
                    layer.convolve(h, batch, network.mixture()), [], batch, network.mixture()
                )

            tried = (
                torch.cat([known, self._columns(run([o] * k), poolings)], dim=2) for o in options
            )
            errors = torch.stack([loo_residuals(x, targets).square().sum(2) for x in tried], dim=1)
            chosen[slot.name] = [_decide(options, -own, LEAST_GAIN) for own in errors]
            h = run([choice.option for choice in chosen[slot.name]])
            known = torch.cat([known, self._columns(h, poolings)], dim=2)
        return chosen

    def _inputs_and_poolings(self) -> Choices:
        """Give each factor the input and the pooling whose columns show it best."""
        inputs = self.slots.get(Kind.INPUT, ("",))
        poolings = self.slots.get(Kind.POOLING, ("",))
        one_layer = Slots([*self.slots.of(Kind.INPUT), Slot(Kind.AGGREGATION, ("sage",), 1)])
        network = self._network(one_layer, len(inputs), {Kind.INPUT: inputs})
        for weight in (w for w in network.weights().values() if w.ndim == 3):
            weight.copy_(weight[0].clone())  # So that the inputs' columns can be compared in pairs.
        mixture, [layer] = network.mixture(), network.layers
        h = network.start(self.batch, mixture)
        h = torch.cat(
            [h, layer.activate(layer.convolve(h, self.batch, mixture), [], self.batch, mixture)], 2
        )
        columns = torch.stack(
            [self._columns(h, [p] * len(h) if p else []) for p in poolings], dim=1
        )
        # By factor, input, pooling and column.
        purity = _purity(columns, self.scores).permute(3, 0, 1, 2)
        errors = loo_residuals(columns.flatten(0, 1), self.scores).square().mean(1)
        merit = purity - JOINT_WEIGHT * errors.T.reshape(*purity.shape[:3], 1)
        best = torch.stack(
            [own[range(len(inputs)), own.mean(2).argmax(1).tolist()] for own in merit]
        )

        chosen = [_decide(inputs, own, LEAST_PURITY) for own in best]
        choices: Choices = {}
        if self.slots.of(Kind.INPUT):
            means = best.mean(2).numpy(force=True)
            losses = dict(zip(inputs, means.max(1) - means.T, strict=True))
            relations = [group.name for group in self.batch.layout.holding(Content.RELATION)]
            chosen = spread(cover(chosen, self.batch.layout.required, losses), relations, losses)
            choices[Kind.INPUT.value] = chosen
        if self.slots.of(Kind.POOLING):
            rows = (
                own[inputs.index(choice.option)] for own, choice in zip(merit, chosen, strict=True)
            )
            choices[Kind.POOLING.value] = [_decide(poolings, row, LEAST_PURITY) for row in rows]
        return choices

    def _counts(self, options: Sequence[str]) -> list[Choice]:
        """Share the counts out evenly, each kind to the factors that it shows most purely."""
        batch = self.problem.data.store.batch(self.index[:COUNTED_SAMPLES])
        blueprint = replace(self.problem.blueprint(self.slots, None, {}), hidden_size=WIDTH)
        with Seeded(self.generator):
            counters = nn.ModuleList(COUNTERS[name](blueprint, 1) for name in options)
        learn_subtrees(counters.to(self.scores.device), batch)
        columns = torch.cat([counter(batch) for counter in counters])
        purity = _purity(_standard(columns), _centred(self.scores[:COUNTED_SAMPLES]))
        return share_out(options, purity.mean(1).T.numpy(force=True), LEAST_PURITY)

    def _network(self, slots: Slots, k: int, choices: Mapping[str, Sequence[str]]) -> SuperNetwork:
        """Return a network that measures its scales in every pass; its readout is not run."""
        blueprint = self.problem.blueprint(slots, None, {})
        blueprint = replace(blueprint, k=k, hidden_size=WIDTH, layers=LayerStyle.PER_FACTOR)
        with Seeded(self.generator):
            network = SuperNetwork(blueprint, self.problem.space.layers)
        network.choose(choices)
        network.set_measuring(True)
        return network.to(self.scores.device, torch.float32)

    def _columns(self, h: Tensor, poolings: Sequence[str]) -> Tensor:
        """Return standardised columns for the samples: nodes' states, or each factor's pooling."""
        if poolings:
            h = signed_root(Pooled(h, self.batch).each(poolings), Constants.root_floor)
        return _standard(h[:, self.batch.samples])


def _purity(columns: Tensor, scores: Tensor) -> Tensor:
    """Return the share of each column's variance that each factor explains, as (..., width, k)."""
    return (columns.mT @ scores / len(scores)).square()


def _centred(x: Tensor) -> Tensor:
    return x - x.mean(-2, keepdim=True)


def _standard(x: Tensor) -> Tensor:
    x = _centred(x)
    return x * (x.square().mean(-2, keepdim=True) + 1e-5).rsqrt()


def _decide(options: Sequence[str], values: Tensor, least: float) -> Choice:
    """Decide by the means of values of shape (n_options, n), one for each sample or column.

    Two options tie within two standard errors of the difference between the best two, or `least`.
    """
    table = values.numpy(force=True)
    means = table.mean(axis=1)
    first, second = table[np.argsort(-means)[[0, min(1, len(means) - 1)]]]
    return decide(options, means, max(2 * (first - second).std() / table.shape[1] ** 0.5, least))
