"""The searched architecture as a diagram (the paper's figure 4)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np
from sklearn.base import BaseEstimator

from sklearn_dsgas.plotting.canvas import axes, colour, plain, transformer_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(eq=False)
class ArchitectureDisplay:
    """Each slot's options as a row of boxes, and each factor's choices as a path through them.

    A factor's dot in a box grows with its weight on that option. It is hollow where the choice was
    a tie.

    Parameters
    ----------
    options : dict of str to tuple of str
    mixture : dict of str to ndarray of shape (k, n_options)
    ties : dict of str to sequence of bool, optional
        As `Architecture.ties`.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    lines_ : list of Line2D
        One path a factor.
    """

    options: dict[str, tuple[str, ...]]
    mixture: dict[str, np.ndarray]
    ties: Mapping[str, Sequence[bool]] = field(default_factory=dict)

    @classmethod
    def from_estimator(cls, estimator: BaseEstimator, *, ax: "Axes | None" = None) -> Self:
        """Draw a fitted transformer, or the one in a classifier, Pipeline or grid search."""
        model = transformer_of(estimator)
        return cls(model.options_, model.mixture_, model.architecture_.ties).plot(ax)

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        k, widest = len(next(iter(self.mixture.values()))), max(map(len, self.options.values()))
        ax = axes(ax, (3 + widest * max(1.05, 0.16 * k), max(0.8 * len(self.options), 0.3 * k, 2)))
        lanes, paths = (np.arange(k) - (k - 1) / 2) * 0.75 / max(k, 3), []
        for row, (slot, options) in enumerate(self.options.items()):
            centres = np.arange(len(options)) - (len(options) - 1) / 2
            ax.bar(centres, 0.56, 0.9, row - 0.28, color="0.95", edgecolor="0.8", zorder=0)
            for centre, option in zip(centres, options, strict=True):
                label = {"boxstyle": "square,pad=0.1", "color": "0.95"}
                ax.text(centre, row - 0.13, plain(option), ha="center", va="center", bbox=label)
            for factor, weights in enumerate(self.mixture[slot]):
                places = centres + lanes[factor], np.full(len(options), row + 0.14)
                is_tie = self.ties.get(slot, [False] * k)[factor]
                fill, rim = "white" if is_tie else colour(factor), colour(factor)
                ax.scatter(
                    *places, 80 * weights, fill, edgecolors=rim, linewidths=1.5 * weights, zorder=3
                )
            paths.append(centres[self.mixture[slot].argmax(1)] + lanes)
        heights = (np.arange(len(paths))[:, None] + [-0.28, 0.28]).ravel()
        self.lines_ = [
            ax.plot(path.repeat(2)[1:], heights[1:], color=colour(i), label=f"factor {i}")[0]
            for i, path in enumerate(np.transpose(paths))
        ]
        ax.set_yticks(range(len(self.options)), list(self.options))
        ax.set(xticks=[], ylim=(len(self.options) - 0.5, -0.5), frame_on=False)
        ax.tick_params(length=0)
        if any(map(any, self.ties.values())):
            ax.scatter([], [], 80, "white", edgecolors="0.4", linewidths=1.5, label="a tie")
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        self.ax_, self.figure_ = ax, ax.figure
        return self
