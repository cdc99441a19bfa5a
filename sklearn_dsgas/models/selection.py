"""Algorithm 2: search and train on the labels, and let validation say what predicts."""

import time
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from torch import Tensor

from sklearn_dsgas.models.supervised import SupervisedModel, scaled
from sklearn_dsgas.objectives.validation import calibrate, choose, lead, losses
from sklearn_dsgas.search import LabelledProblem, Searcher, TrialTable
from sklearn_dsgas.spaces import Architecture
from sklearn_dsgas.training import History

NETWORK_SHARES = {"embeddings": 0.0, "average": 0.5, "network": 1.0}
DOUBT = 60
"""To replace the embeddings, a model must lead by this over the validation part's size, in standard
errors. With few labels networks are mostly worse, and validation is easily fooled."""
SEARCH_TIME, FIRST_TIME = 0.4, 0.5
"""The shares of the time left that the search and the first training may take."""


@dataclass(frozen=True)
class Report:
    """How a model came about. The fields are the estimator's attributes of the same names."""

    predictor: str = "embeddings"
    architecture: Architecture | None = None
    validation_losses: dict[str, float] = field(default_factory=dict)
    history: History = field(default_factory=list)
    trials: TrialTable = field(default_factory=dict)


class Selection(NamedTuple):
    """A model, with outputs for standardised targets, and its report."""

    model: SupervisedModel
    report: Report


def add_networks(
    frozen: SupervisedModel, held_out: Tensor, problem: LabelledProblem, searcher: Searcher
) -> Selection:
    """Search and train a network, and return the best of it, the frozen model and their average.

    Where the network has a share, a second one learns from the validation part too, and the two
    are averaged. `held_out` has the frozen model's outputs on that part.
    """
    architecture, trials = searcher.choose_with_labels(problem.within(SEARCH_TIME))
    # With the trials' seed, the winner's luck on the validation part would count again.
    first = replace(problem.within(FIRST_TIME), seed=problem.seed + 1)
    begun, network = time.monotonic(), first.build(architecture)
    history = first.train(network, is_watched=True)
    seconds = time.monotonic() - begun

    targets, outputs = problem.targets[problem.n_train :], problem.held_out(network)
    calibration = calibrate(outputs, targets, problem.prior)
    blends = {name: held_out.lerp(calibration(outputs), s) for name, s in NETWORK_SHARES.items()}
    table = {name: losses(blend, targets) for name, blend in blends.items()}
    name = choose(table, "average")
    is_better = lead(table[name], table["embeddings"]) * targets.evidence > DOUBT
    name = name if is_better and outputs.isfinite().all() else "embeddings"
    means = {name: float(own.mean()) for name, own in table.items()}
    report = Report(name, architecture, means, history, trials)
    if not (share := NETWORK_SHARES[name]):
        return Selection(frozen, report)

    budget = replace(problem.budget, max_epochs=len(history)) if problem.patience else None
    second = replace(problem, n_train=len(problem.store), seed=problem.seed + 2)
    kept = [network]
    # Nothing validates the second network, so it is left out if time is too short for it.
    if second.deadline - time.monotonic() > seconds / 2:
        kept.append(second.build(architecture))
        second.train(kept[-1], budget)
    networks = tuple(scaled(n, share * calibration.scale / len(kept)) for n in kept)
    offset = share * calibration.offset.flatten().double().numpy()
    rest = frozen.mapped(np.full(len(offset), 1 - share), offset)
    kernel = rest.kernel if share < 1 else None
    return Selection(rest._replace(kernel=kernel, networks=networks), report)
