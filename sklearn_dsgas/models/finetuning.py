"""Algorithm 2: train the weights on one labelled part, and the mixtures on another."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from sklearn_dsgas.graphs import split_by_size
from sklearn_dsgas.levels import Store
from sklearn_dsgas.levels.graphs import CPU_PASS
from sklearn_dsgas.nn import Batch, Model
from sklearn_dsgas.objectives.head import Head
from sklearn_dsgas.objectives.targets import Targets
from sklearn_dsgas.training import History, KeepBest, LoopOptions, Phase, Schedule, train

AUTO_STEPS = 300
"""The most steps that ``max_epochs="auto"`` aims for."""
MIXTURE_RATE = 0.01


@dataclass(frozen=True, eq=False, kw_only=True)
class FineTuning:
    """Tunes the network under a fitted head for as long as the validation loss falls.

    Starting from the best head on the frozen embeddings (Kumar et al. 2022) keeps the first
    gradients from undoing the pretraining, and makes those embeddings the state to beat.

    Attributes
    ----------
    model : Model
        It is changed in place. Its normalisation statistics stay frozen.
    store : Store
        The labelled samples: first `n_train` for training, then those for validation.
    targets : Targets
        In the same order.
    """

    model: Model
    store: Store
    targets: Targets
    n_train: int

    def run(
        self,
        head: Head,
        *,
        batch_size: int,
        max_epochs: int | str,
        learning_rate: float,
        patience: int,
        seed: int,
        verbose: int,
    ) -> History:
        """Tune the model, leave it in its best state, and return the record of epochs."""
        store, network, device = self.store, self.model.network, self.store.device
        module = nn.ModuleDict({"model": self.model, "head": head}).to(device).eval()
        values = torch.tensor(self.targets.values, device=device)
        weights = torch.tensor(self.targets.weights, dtype=torch.float32, device=device)
        validation = np.arange(self.n_train, len(store))

        def loss(batch: Batch) -> Tensor:
            rows = self.model(batch)[batch.samples]
            return head.loss(rows, values[batch.index], weights[batch.index])

        def some_validation(index: np.ndarray) -> np.ndarray:
            return np.random.default_rng(index).permutation(validation)[: batch_size // 2]

        @torch.no_grad()
        def validation_loss() -> float:
            runs = [validation[run] for run in split_by_size(store.sizes[validation], 4 * CPU_PASS)]
            total = math.fsum(len(run) * loss(store.batch(run)).item() for run in runs)
            return total / len(validation)

        phases = [Phase("train", loss, [*network.weights().values()], learning_rate)]
        if mixed := [x for x in network.logits.values() if x.isfinite().sum() > len(x)]:
            phases.append(Phase("search", loss, mixed, MIXTURE_RATE, some_validation))
        sizes, generator = store.sizes[: self.n_train], torch.Generator(device)
        return train(
            module,
            phases,
            store,
            Schedule(sizes, batch_size, max_epochs, seed, generator, auto_steps=AUTO_STEPS),
            describe=lambda: {"valid_loss": validation_loss(), **self.model.describe()},
            options=LoopOptions([KeepBest(validation_loss(), patience)], verbose=verbose),
        )
