"""What the engine needs to know about a kind of sample."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from sklearn_dsgas.features import Encoded, Factors, FeatureEncoder, Layout
from sklearn_dsgas.graphs import Graphs, GraphsLike, Nodes, NodesLike, Packed, split_by_size
from sklearn_dsgas.nn import Batch, Model, Output, ReadoutStyle, SuperNetwork
from sklearn_dsgas.spaces import Setting

LevelName = Literal["graphs", "nodes"]
Samples = Graphs | Nodes
Head = Callable[[Tensor, Batch], Tensor]
"""Takes a batch's embeddings, of shape (k, n, width), and returns one row for each sample."""


class Part(NamedTuple):
    """A network, and what makes rows of its embeddings."""

    network: SuperNetwork
    head: Head


class Store(Protocol):
    """Encoded samples, which come to the device as batches.

    Attributes
    ----------
    device : torch.device
    layout : Layout
    sizes : ndarray of shape (n_samples,)
        The nodes plus edges that each sample adds to a batch.
    """

    device: torch.device
    layout: Layout
    sizes: np.ndarray

    def __len__(self) -> int: ...

    def batch(self, index: np.ndarray) -> Batch:
        """Return the samples at the given positions."""


@dataclass(frozen=True)
class TrainingData:
    """What a fit learns from.

    Attributes
    ----------
    encoder : Encoder or NodeEncoder
    store : Store
        The samples to train on; a very large graph is there only in part.
    whole : Store
        The same samples, whole.
    further : ndarray of shape (n_samples, n_further)
        The components after the factors.
    """

    encoder: FeatureEncoder
    store: Store
    whole: Store
    further: np.ndarray


class Level[S: Samples](ABC):
    """A kind of sample: how it is read, encoded, batched and embedded.

    Attributes
    ----------
    name : {"graphs", "nodes"}
    defaults : mapping of str to Setting
        ``hidden_size``, ``n_layers``, ``learning_rate`` and ``max_epochs``.
    auto_steps, short_steps : int
        The steps that ``max_epochs="auto"`` aims for, and the most for a chosen architecture.
    calibration_size : int
        The nodes plus edges from which a network's scales and statistics are measured.
    labelled_rate, labelled_batch : float, int
        The learning rate and the batch size of training on labels.
    readouts : mapping of str to ReadoutStyle
        By the estimator's names for them.
    """

    name: ClassVar[LevelName]
    defaults: ClassVar[Mapping[str, Setting]]
    auto_steps: ClassVar[int]
    short_steps: ClassVar[int]
    calibration_size: ClassVar[int]
    labelled_rate: ClassVar[float]
    labelled_batch: ClassVar[int]
    readouts: ClassVar[Mapping[str, ReadoutStyle]]

    @abstractmethod
    def samples(self, X: GraphsLike | NodesLike) -> S:
        """Return a user's input as rows that slice."""

    @abstractmethod
    def context(self, samples: S) -> S:
        """Return all samples that a fit on these sees."""

    @abstractmethod
    def packed(self, samples: S) -> Packed:
        """Return the graphs behind the samples."""

    @abstractmethod
    def prepare(
        self,
        samples: S,
        *,
        enriched: bool,
        position: bool | None = False,
        n_factors: int,
        max_epochs: int | str,
        batch_size: int,
        rng: np.random.Generator,
        device: torch.device,
    ) -> TrainingData:
        """Fit the encoder, find the factors unless there are to be 0, and store the samples.

        `position` is for nodes; None gives it only to those with no features.
        """

    @abstractmethod
    def store(self, encoder: FeatureEncoder, samples: S, device: torch.device) -> Store:
        """Return exactly these samples, to be scored."""

    def labelled_store(self, encoder: FeatureEncoder, samples: S, device: torch.device) -> Store:
        """Return exactly these samples, to be trained on with labels."""
        return self.store(encoder, samples, device)

    @abstractmethod
    def one_batch(self, encoded: Encoded, device: torch.device, dtype: torch.dtype) -> Batch:
        """Return all samples of some graphs at once."""

    def initialise(self, network: SuperNetwork, data: TrainingData, seed: int) -> None:  # noqa: B027
        """Replace random first weights by some that suit the data, where that helps."""

    @abstractmethod
    def build_output(self, network: SuperNetwork) -> Output:
        """Return the unfitted map from a network's embeddings to rows."""

    @abstractmethod
    def fit_output(self, model: Model, data: TrainingData, index: np.ndarray) -> None:
        """Fit that map on some of the samples, once the network is frozen."""

    @abstractmethod
    def factor_scores(
        self, encoder: FeatureEncoder, factors: Factors, X: GraphsLike | NodesLike
    ) -> np.ndarray:
        """Return the scores on the encoder's factors, which need no network."""

    @abstractmethod
    def apply(
        self,
        encoder: FeatureEncoder,
        parts: Sequence[Part],
        X: GraphsLike | NodesLike,
        device: torch.device,
        n_jobs: int | None,
    ) -> np.ndarray:
        """Return the sum of the parts' rows for each sample, in bounded memory."""


def typical_samples(store: Store, seed: int, size: int) -> np.ndarray:
    """Return the positions of random samples that hold about `size` nodes plus edges."""
    order = np.random.default_rng(seed).permutation(len(store))
    return order[: max(split_by_size(store.sizes[order], size)[0].stop, 32)]
