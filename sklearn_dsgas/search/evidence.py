"""From the scores of a slot's options to a choice, and how clear it was."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from sklearn_dsgas.spaces import ALL_INPUTS, Architecture, Slots


class Choice(NamedTuple):
    """One factor's option in one slot.

    Attributes
    ----------
    option : str
    clarity : float
        Its lead over the next best, in units of what chance could do. Below 1 is a tie. It is
        infinite where there was no other option, and NaN where the data had no say.
    tied : tuple of str
        The other options that came as close to the best.
    """

    option: str
    clarity: float = math.nan
    tied: tuple[str, ...] = ()


Choices = dict[str, list[Choice]]
"""Under each slot's name, the choices of the k factors."""


def decide(options: Sequence[str], scores: np.ndarray, tolerance: float) -> Choice:
    """Choose the first option within `tolerance` of the best score; list cheap ones first."""
    scores = np.nan_to_num(scores, nan=-np.inf)
    close = [
        o for o, score in zip(options, scores, strict=True) if score >= scores.max() - tolerance
    ]
    if len(options) == 1:
        return Choice(options[0], math.inf)
    second, best = np.sort(scores)[-2:]
    return Choice(close[0], float((best - second) / tolerance), tuple(close[1:]))


def share_out(options: Sequence[str], scores: np.ndarray, tolerance: float) -> list[Choice]:
    """Give each option to equally many factors, or to one more, for the highest total score.

    `scores` has shape (k, n_options). A factor's lead is what the total would lose without its
    choice.
    """
    k, n_options = scores.shape
    if n_options == 1:
        return [Choice(options[0], math.inf)] * k
    seats = np.arange(n_options).repeat(math.ceil(k / n_options))

    def best(table: np.ndarray) -> tuple[np.ndarray, float]:
        taken = seats[linear_sum_assignment(table[:, seats], maximize=True)[1]]
        return taken, table[np.arange(k), taken].sum()

    (taken, total), choices = best(scores), []
    for factor, option in enumerate(taken):
        barred = scores.copy()
        barred[factor, option] = -np.inf
        choices.append(Choice(options[option], float((total - best(barred)[1]) / tolerance)))
    return choices


def given(choices: Mapping[str, Sequence[str]]) -> Choices:
    """Return choices that the user made."""
    return {slot: [Choice(option) for option in row] for slot, row in choices.items()}


def options_of(choices: Choices) -> dict[str, list[str]]:
    """Return the chosen options alone."""
    return {slot: [choice.option for choice in row] for slot, row in choices.items()}


def clarity_of(choices: Choices) -> dict[str, list[float]]:
    """Return the choices' leads, in the slots where the data had a say."""
    leads = {slot: [choice.clarity for choice in row] for slot, row in choices.items()}
    return {slot: row for slot, row in leads.items() if not np.isnan(row).all()}


def with_start(choices: Choices, start: Architecture | str | None, slots: Slots) -> Choices:
    """Replace choices by those of a given start, as far as the slots offer them."""
    choices = {slot: list(row) for slot, row in choices.items()}
    for slot, row in start.choices.items() if isinstance(start, Architecture) else ():
        for i, option in enumerate(row[: len(choices.get(slot, ()))]):
            if option in slots[slot]:
                choices[slot][i] = Choice(option)
    return choices


def cover(
    inputs: list[Choice], groups: Sequence[str], losses: Mapping[str, np.ndarray]
) -> list[Choice]:
    """Change as few inputs as it takes for every group to reach some factor.

    `losses` holds, for each option, what each factor would lose by taking it. A factor for which
    a missing group tied with its choice takes that group first.
    """
    inputs = list(inputs)
    while missing := [g for g in groups if not {g, ALL_INPUTS} & {c.option for c in inputs}]:
        taken = [choice.option for choice in inputs]
        spare = [
            i for i, option in enumerate(taken) if taken.count(option) > 1 or option not in groups
        ]
        if ties := [(i, group) for i in spare for group in missing if group in inputs[i].tied]:
            i, option = min(ties, key=lambda move: losses[move[1]][move[0]])
            inputs[i] = Choice(option, inputs[i].clarity)
            continue
        moves = [(i, ALL_INPUTS) for i in range(len(inputs))]
        moves += [(i, group) for i in spare for group in missing if len(missing) <= len(spare)]
        i, option = min(moves, key=lambda move: losses[move[1]][move[0]])
        inputs[i] = Choice(option, math.inf)
    return inputs


def spread(
    inputs: list[Choice], single: Collection[str], losses: Mapping[str, np.ndarray]
) -> list[Choice]:
    """Leave each option in `single` to one factor; a second would only repeat its columns.

    Those that lose least move, to options that no factor has, while there are any.
    """
    inputs = list(inputs)
    while True:
        taken = [choice.option for choice in inputs]
        repeated = [i for i, own in enumerate(taken) if own in single and taken.count(own) > 1]
        moves = [(losses[free][i], i, free) for i in repeated for free in losses.keys() - taken]
        if not moves:
            return inputs
        _, i, option = min(moves)
        inputs[i] = Choice(option, math.inf)
