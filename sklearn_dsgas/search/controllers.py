"""Recurrent controllers trained by REINFORCE, as Optuna samplers (the survey's section 17.3.3)."""

import re
from abc import abstractmethod
from itertools import accumulate
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from sklearn_dsgas.extras import extra
from sklearn_dsgas.nn import Seeded

with extra("search"):
    import optuna
    from optuna.distributions import (
        BaseDistribution,
        CategoricalChoiceType,
        CategoricalDistribution,
    )
    from optuna.trial import FrozenTrial, TrialState

WIDTH = 16
ENTROPY_BONUS = 0.01

type Space = dict[str, CategoricalDistribution]
type Params = dict[str, CategoricalChoiceType]


class Controller(nn.Module):
    """An LSTM that chooses parameters one after another, each given those before.

    Parameters
    ----------
    space : dict of str to CategoricalDistribution
    learning_rate : float
    """

    def __init__(self, space: Space, learning_rate: float) -> None:
        super().__init__()
        self.space = space
        self.sizes = [len(distribution.choices) for distribution in space.values()]
        self.starts = list(accumulate(self.sizes, initial=1))  # Token 0 opens the sequence.
        self.tokens, self.cell = nn.Embedding(self.starts[-1], WIDTH), nn.LSTMCell(WIDTH, WIDTH)
        self.heads = nn.ModuleList(nn.Linear(WIDTH, size) for size in self.sizes)
        for parameter in self.heads.parameters():
            nn.init.zeros_(parameter)
        # The shared recurrent part learns slowly, or it would settle all choices at once.
        shared = [*self.tokens.parameters(), *self.cell.parameters()]
        self.optimiser = torch.optim.Adam(
            self.heads.parameters(), learning_rate, betas=(0.5, 0.999)
        )
        self.optimiser.add_param_group({"params": shared, "lr": learning_rate / 10})

    def forward(self, given: Params, rng: np.random.Generator) -> tuple[Params, Tensor, Tensor]:
        """Draw the parameters that are not given; return all, their log-probability and entropy."""
        chosen, state, token, total = {}, None, 0, torch.zeros(2)
        for (name, options), head, start in zip(
            self.space.items(), self.heads, self.starts, strict=False
        ):
            state = self.cell(self.tokens.weight[token], state)
            policy = Categorical(logits=head(state[0]), validate_args=False)
            if name in given:
                choice = options.choices.index(given[name])
            else:
                choice = int(rng.gumbel(policy.logits.detach().numpy()).argmax())
            chosen[name], token = options.choices[choice], start + choice
            total = total + torch.stack([policy.logits[choice], policy.entropy()])
        return chosen, total[0], total[1]

    @torch.enable_grad()
    def reinforce(self, given: Params, advantage: float, rng: np.random.Generator) -> None:
        """Take one step of REINFORCE (the survey's Eq. 17.3) on the given parameters."""
        _, log_probability, entropy = self(given, rng)
        self.optimiser.zero_grad()
        (-advantage * log_probability - ENTROPY_BONUS * entropy).backward()
        self.optimiser.step()


class _ControllerSampler(optuna.samplers.BaseSampler):
    """Samples at random until a trial has shown the space; other than categories, always."""

    def __init__(self, seed: int | None = None, learning_rate: float = 0.1) -> None:
        self.rng, self.learning_rate = np.random.default_rng(seed), learning_rate
        self.fallback = optuna.samplers.RandomSampler(seed)
        self.controllers: dict[tuple[str, ...], Controller] = {}
        self.learnt: set[int] = set()

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        space = optuna.search_space.intersection_search_space(study.get_trials(deepcopy=False))
        categories = {n: d for n, d in space.items() if isinstance(d, CategoricalDistribution)}
        return {name: options for name, options in categories.items() if not options.single()}

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> object:
        return self.fallback.sample_independent(study, trial, param_name, param_distribution)

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> Params:
        done = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        if not search_space:
            return {}
        space = cast("Space", search_space)
        sign = 1 if study.direction == optuna.study.StudyDirection.MAXIMIZE else -1
        # Ranks, so that neither the scores' unit nor one very bad trial matters.
        ranks = np.argsort(np.argsort([sign * past.values[0] for past in done])) / len(done)
        for past, advantage in zip(done, ranks - ranks[-8:].mean(), strict=True):
            if past.number not in self.learnt:
                self.learnt.add(past.number)
                self._learn(past, advantage, space)
        with torch.no_grad():
            return self._propose(trial, study.best_trial, space)

    def _controller(self, space: Space) -> Controller:
        if (names := tuple(space)) not in self.controllers:
            with Seeded(torch.Generator().manual_seed(int(self.rng.integers(2**62)))):
                self.controllers[names] = Controller(space, self.learning_rate)
        return self.controllers[names]

    @abstractmethod
    def _learn(self, past: FrozenTrial, advantage: float, space: Space) -> None: ...

    @abstractmethod
    def _propose(self, trial: FrozenTrial, best: FrozenTrial, space: Space) -> Params: ...


class GraphNASSampler(_ControllerSampler):
    """One controller writes out the whole architecture (GraphNAS; Gao et al. 2020).

    Parameters
    ----------
    seed : int, optional
    learning_rate : float, default=0.1
        Adam's, for the controller.
    """

    def _learn(self, past: FrozenTrial, advantage: float, space: Space) -> None:
        self._controller(space).reinforce(past.params, advantage, self.rng)

    def _propose(self, trial: FrozenTrial, best: FrozenTrial, space: Space) -> Params:
        return self._controller(space)({}, self.rng)[0]


class AGNNSampler(_ControllerSampler):
    """A controller for each dimension redraws its part of the best trial (AGNN; Zhou et al. 2019).

    Parameters whose names differ only in layer numbers, such as ``activation_1[0]`` and
    ``activation_2[0]``, are one dimension. A trial changes one, drawn in proportion to its
    controller's entropy, and only that controller learns from the result.

    Parameters
    ----------
    seed : int, optional
    learning_rate : float, default=0.1
        Adam's, for the controllers.
    """

    def __init__(self, seed: int | None = None, learning_rate: float = 0.1) -> None:
        super().__init__(seed, learning_rate)
        self.changed: dict[int, Controller] = {}

    def _learn(self, past: FrozenTrial, advantage: float, space: Space) -> None:
        if past.number in self.changed:
            self.changed[past.number].reinforce(past.params, advantage, self.rng)

    def _propose(self, trial: FrozenTrial, best: FrozenTrial, space: Space) -> Params:
        dimensions: dict[str, Space] = {}
        for name, options in space.items():
            dimensions.setdefault(re.sub(r"_\d+", "", name), {})[name] = options
        controllers = [self._controller(part) for part in dimensions.values()]
        entropies = np.array([float(c(best.params, self.rng)[2]) + 1e-6 for c in controllers])
        controller = controllers[self.rng.choice(len(entropies), p=entropies / entropies.sum())]
        self.changed[trial.number] = controller
        kept = {name: best.params[name] for name in space}
        # Drawing the best architecture again would waste the trial.
        draws = (kept | controller({}, self.rng)[0] for _ in range(10))
        return next((draw for draw in draws if draw != kept), kept)
