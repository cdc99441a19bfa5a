"""Give an encoder the factors of its data."""

from dataclasses import replace

import numpy as np

from sklearn_dsgas.features.descriptors import Descriptors
from sklearn_dsgas.features.encoding import Encoder
from sklearn_dsgas.features.factors import Factors
from sklearn_dsgas.features.layout import Encoded
from sklearn_dsgas.features.node_encoding import NodeEncoder

FeatureEncoder = Encoder | NodeEncoder
"""Has a `layout`, its `factors`, and a `transform` from `Packed` to `Encoded`."""


def find_factors(
    encoder: Encoder, encoded: Encoded, kind: type[Descriptors], k: int, rng: np.random.Generator
) -> tuple[Encoder, Encoded, np.ndarray]:
    """Return the encoder with factors, the data with their scores, and the further components."""
    names = encoder.column_names(encoded)
    descriptors = kind.fit(encoded, names, int(rng.integers(2**31)))
    factors, scores, further = Factors.fit(descriptors, encoded, k, rng)
    return replace(encoder, factors=factors), encoded._replace(scores=scores), further


def without_factors(encoder: FeatureEncoder) -> Encoder:
    """Return the encoder whose output the factors are measured on."""
    return replace(encoder.encoder if isinstance(encoder, NodeEncoder) else encoder, factors=None)
