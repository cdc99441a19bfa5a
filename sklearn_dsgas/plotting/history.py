"""How a search went: its losses, its mixtures and its trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from sklearn_dsgas.plotting.canvas import axes, colour, grid, plain, transformer_of
from sklearn_dsgas.search.problem import TrialTable
from sklearn_dsgas.training.loop import History

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(eq=False)
class LossDisplay:
    """Each loss over the epochs.

    Parameters
    ----------
    history : list of dict
        An estimator's ``history_``.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    """

    history: History

    @classmethod
    def from_estimator(cls, estimator: BaseEstimator, *, ax: "Axes | None" = None) -> Self:
        """Draw a fitted transformer's search, or the training of a classifier or a regressor."""
        return cls(_history(estimator)).plot(ax)

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        ax, epochs = axes(ax, (6, 3.5)), range(1, len(self.history) + 1)
        for key in (key for key in self.history[0] if key.endswith("_loss")):
            losses = np.array([row[key] for row in self.history])
            ax.plot(epochs, losses, ".-", label=key.replace("_", " "))
        ax.set(xlabel="Epoch", ylabel="Loss")
        ax.locator_params("x", integer=True)
        ax.legend(frameon=False)
        self.ax_, self.figure_ = ax, ax.figure
        return self


@dataclass(eq=False)
class MixtureDisplay:
    """The weights on each option over the epochs: a row for each slot, a column for each factor.

    Parameters
    ----------
    options : dict of str to tuple of str
        The slots to draw.
    history : list of dict

    Attributes
    ----------
    axes_ : ndarray of Axes, of shape (n_slots, k)
    figure_ : matplotlib Figure
    """

    options: dict[str, tuple[str, ...]]
    history: History

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        *,
        slots: Sequence[str] | None = None,
        ax: "Axes | np.ndarray | None" = None,
    ) -> Self:
        """Draw the `slots` of a fitted estimator's transformer; by default all."""
        options = (transformer := transformer_of(estimator)).options_
        if unknown := [slot for slot in slots or () if slot not in options]:
            raise ValueError(f"There is no slot {unknown[0]!r}, only {list(options)}.")
        return cls({slot: options[slot] for slot in slots or options}, _history(transformer)).plot(
            ax
        )

    def plot(self, ax: "Axes | np.ndarray | None" = None) -> Self:
        """Draw in place of `ax`, on an array of axes, or on a new figure."""
        mixtures = [cast(Mapping[str, ArrayLike], row["mixture"]) for row in self.history]
        weights = {slot: np.array([m[slot] for m in mixtures]) for slot in self.options}
        n_epochs, k, _ = next(iter(weights.values())).shape
        cells = grid(ax, (len(weights), k), (1.9, 1.5))
        for row, (slot, options) in zip(cells, self.options.items(), strict=True):
            colours = [*map(colour, range(len(options)))]
            for factor, cell in enumerate(row):
                steps = np.vstack([weights[slot][:, factor], weights[slot][-1, factor]]).T
                edges = np.arange(n_epochs + 1) + 0.5
                bands = cell.stackplot(edges, steps, colors=colours, step="post", linewidth=0)
                cell.set(xlim=edges[[0, -1]], ylim=(0, 1), yticks=[] if factor else [0, 1])
                cell.locator_params("x", integer=True, min_n_ticks=1, nbins=4)
                cells[0, factor].set_title(f"factor {factor}")
                cells[-1, factor].set_xlabel("Epoch")
            row[0].set_ylabel(slot)
            place = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "labelspacing": 0.1}
            row[-1].legend(bands[::-1], [*map(plain, options)][::-1], frameon=False, **place)
        self.axes_, self.figure_ = cells, cells[0, 0].figure
        return self


@dataclass(eq=False)
class TrialsDisplay:
    """Each trial's score, and the best so far, against the time at which its round ended.

    Parameters
    ----------
    trials : dict of str to list
        An estimator's ``trials_``.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    """

    trials: TrialTable

    @classmethod
    def from_estimator(cls, estimator: BaseEstimator, *, ax: "Axes | None" = None) -> Self:
        """Draw the trials of a fitted estimator."""
        if not (trials := getattr(estimator, "trials_", None) or transformer_of(estimator).trials_):
            raise ValueError('This search ran no trials. Use one that does, such as "tpe".')
        return cls(trials).plot(ax)

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        ax = axes(ax, (6, 3.5))
        times, scores = np.array(self.trials["elapsed"]), np.array(self.trials["score"])
        ax.plot(times, scores, "o", alpha=0.6, label="trial")
        ax.step(times, np.fmax.accumulate(scores), where="post", label="best so far")
        if (failed := np.isnan(scores)).any():
            ax.plot(times[failed], np.full(failed.sum(), np.nanmin(scores)), "kx", label="failed")
        ax.set(xlabel="Seconds", ylabel="Score", xlim=(0, None))
        ax.legend(frameon=False)
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _history(estimator: BaseEstimator) -> History:
    history = getattr(estimator, "history_", None) or transformer_of(estimator).history_
    if not history:
        raise ValueError("No epochs ran, so there is nothing to draw. Set max_epochs above 0.")
    return history
