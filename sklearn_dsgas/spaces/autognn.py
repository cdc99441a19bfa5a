"""The search space of the AutoGNN survey (Zhou et al. 2022, section 17.2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

from sklearn_dsgas.parameters import Constraints, Interval, check_values
from sklearn_dsgas.spaces.slots import Kind, Slot
from sklearn_dsgas.spaces.space import LayerStyle, SearchSpace, Setting

PROPAGATIONS = ("constant", "symmetric", "row", "gat", "sym_gat", "cos", "linear", "gene_linear")
REDUCTIONS = ("sum", "mean", "max")
COMBINATIONS = ("sum", "mlp")
ACTIVATIONS = ("sigmoid", "tanh", "relu", "linear", "softplus", "leaky_relu", "relu6", "elu")
NORMALISATIONS = ("none", "batch", "pair", "group", "node", "graph")
SKIPS = ("off", "on")
JOININGS = ("sum", "concat", "max", "lstm")

_COUNT, _POSITIVE = (Interval(Integral, least, None, closed="left") for least in (0, 1))
_NUMBERS = {
    "pre_layers": _COUNT,
    "post_layers": _COUNT,
    "dropouts": Interval(Real, 0, 1, closed="left"),
    "hidden_sizes": _POSITIVE,
    "depths": _POSITIVE,
    "learning_rates": Interval(Real, 0, None, closed="neither"),
    "epochs": _COUNT,
}


@dataclass(kw_only=True, repr=False, eq=False)
class AutoGNNSpace(SearchSpace):
    """The survey's space: layers made of parts (its Eq. 17.2), their wiring, and the training.

    Each parameter lists the options of one kind of slot. Named options default to all of them.

    Parameters
    ----------
    propagations : sequence of str
        The weight of a message (the survey's table 17.1): ``"constant"``, ``"symmetric"`` and
        ``"row"`` are the adjacency and its two normalisations; ``"gat"``, ``"sym_gat"``,
        ``"cos"``, ``"linear"`` and ``"gene_linear"`` are attentions.
    aggregations : sequence of str
        ``"sum"``, ``"mean"`` and ``"max"`` of the weighted messages.
    combinations : sequence of str
        ``"sum"`` and ``"mlp"``, of a node's own state and its aggregate.
    normalisations : sequence of str
        ``"none"``, ``"batch"``, ``"pair"``, ``"group"``, ``"node"`` and ``"graph"``.
    activations : sequence of str
        ``"sigmoid"``, ``"tanh"``, ``"relu"``, ``"linear"``, ``"softplus"``, ``"leaky_relu"``,
        ``"relu6"`` and ``"elu"``.
    skips : sequence of str
        ``"off"`` and ``"on"``. The slot ``skip_3_1`` joins layer 1's output to layer 3's;
        0 stands for the input.
    joinings : sequence of str
        ``"sum"``, ``"concat"``, ``"max"`` and ``"lstm"``, of a layer's output and its skips.
    pre_layers, post_layers : sequence of int, default=(0, 1, 2, 3)
        The numbers of dense layers before and after the message passing.
    dropouts : sequence of float, default=(0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
    hidden_sizes : sequence of int, default=(8, 16, 32, 64)
    depths : sequence of int, default=(2, 3, 4)
    learning_rates : sequence of float, default=(1e-4, 5e-4, 1e-3, 5e-3, 1e-2, 1e-1)
    epochs : sequence of int, default=(2, 5, 10, 20)
        Values for the estimator's ``hidden_size``, ``n_layers``, ``learning_rate`` and
        ``max_epochs``, where those are ``"auto"``. Only `Trials` can choose among them. The
        survey goes up to 256 units, 10 layers and 1,000 epochs of one full batch.
    poolings, counts, mergings, layers
        As in `SearchSpace`. A layer of your own replaces propagation and aggregation.

    Examples
    --------
    >>> space = AutoGNNSpace(activations=["relu", "elu"], dropouts=[0, 0.25])
    >>> space.slots(n_layers=2, kinds=[])["activation_2"]
    ('relu', 'elu')
    """

    propagations: Sequence[str] = PROPAGATIONS
    aggregations: Sequence[str] = REDUCTIONS
    combinations: Sequence[str] = COMBINATIONS
    normalisations: Sequence[str] = NORMALISATIONS
    activations: Sequence[str] = ACTIVATIONS
    skips: Sequence[str] = SKIPS
    joinings: Sequence[str] = JOININGS
    pre_layers: Sequence[int] = (0, 1, 2, 3)
    post_layers: Sequence[int] = (0, 1, 2, 3)
    dropouts: Sequence[float] = (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
    hidden_sizes: Sequence[int] = (8, 16, 32, 64)
    depths: Sequence[int] = (2, 3, 4)
    learning_rates: Sequence[float] = (1e-4, 5e-4, 1e-3, 5e-3, 1e-2, 1e-1)
    epochs: Sequence[int] = (2, 5, 10, 20)

    style: ClassVar[LayerStyle] = LayerStyle.AUTOGNN
    _known: ClassVar[dict[str, tuple[str, ...]]] = SearchSpace._known | {
        "propagations": PROPAGATIONS,
        "aggregations": REDUCTIONS,
        "combinations": COMBINATIONS,
        "normalisations": NORMALISATIONS,
        "activations": ACTIVATIONS,
        "skips": SKIPS,
        "joinings": JOININGS,
    }
    _parameter_constraints: ClassVar[Constraints] = {
        **SearchSpace._parameter_constraints,
        **{name: [list, tuple] for name in (*_known, *_NUMBERS)},
    }

    def check(self) -> None:
        """Raise an error that names the first invalid parameter."""
        super().check()
        for name, interval in _NUMBERS.items():
            check_values(self, name, interval)

    def settings(self) -> dict[str, Sequence[Setting]]:
        """Return the values to try for parameters of the estimator, which all factors share."""
        return {
            "hidden_size": [*map(int, self.hidden_sizes)],
            "n_layers": [*map(int, self.depths)],
            "learning_rate": [*map(float, self.learning_rates)],
            "max_epochs": [*map(int, self.epochs)],
        }

    def _layer_slots(self, n_layers: int) -> list[Slot]:
        slots = [Slot(Kind.PRE_LAYERS, tuple(map(str, self.pre_layers)))]
        for i, aggregation in enumerate(super()._layer_slots(n_layers), 1):
            slots += [
                Slot(Kind.DROPOUT, tuple(f"{rate:g}" for rate in self.dropouts), i),
                Slot(Kind.PROPAGATION, tuple(self.propagations), i),
                aggregation,
                Slot(Kind.COMBINATION, tuple(self.combinations), i),
                Slot(Kind.NORMALISATION, tuple(self.normalisations), i),
                Slot(Kind.ACTIVATION, tuple(self.activations), i),
                *(Slot(Kind.SKIP, tuple(self.skips), i, source) for source in range(i)),
                Slot(Kind.JOINING, tuple(self.joinings), i),
            ]
        return [*slots, Slot(Kind.POST_LAYERS, tuple(map(str, self.post_layers)))]
