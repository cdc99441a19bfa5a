"""Give an encoder the factors of its data."""

from dataclasses import replace

import numpy as np

from sklearn_dsgas.features.descriptors import Descriptors
from sklearn_dsgas.features.encoding import Encoder
from sklearn_dsgas.features.factors import Factors
from sklearn_dsgas.features.layout import Encoded
from sklearn_dsgas.features.node_descriptors import NodeDescriptors
from sklearn_dsgas.features.node_encoding import NodeEncoder
from sklearn_dsgas.features.reweighting import Reweighted
from sklearn_dsgas.features.typed_descriptors import TypedDescriptors
from sklearn_dsgas.features.typed_encoding import TypedEncoder
from sklearn_dsgas.graphs import Packed

FeatureEncoder = Encoder | NodeEncoder | TypedEncoder | Reweighted
"""Has a `layout`, its `factors`, and a `transform` from `Packed` to `Encoded`."""


def find_factors(
    encoder: Encoder, encoded: Encoded, kind: type[Descriptors], k: int, rng: np.random.Generator
) -> tuple[Encoder, Encoded, np.ndarray]:
    """Return the encoder with factors, the data with their scores, and the further components."""
    names = encoder.column_names(encoded)
    descriptors = kind.fit(encoded, names, int(rng.integers(2**31)))
    factors, scores, further = Factors.fit(descriptors, encoded, k, rng)
    return replace(encoder, factors=factors), encoded._replace(scores=scores), further


def encode_nodes(
    graph: Packed, enriched: bool, position: bool | None, k: int, rng: np.random.Generator
) -> tuple[FeatureEncoder, Encoded, np.ndarray]:
    """Fit an encoder on one graph, and return what `find_factors` does; `k` may be 0."""
    further = np.empty((graph.node_ptr[-1], 0))
    if enriched and graph.surroundings:
        typed = TypedEncoder.fit(graph, rng, position)
        encoded = typed.transform(graph)
        if k:
            factors, scores, further = Factors.fit(
                TypedDescriptors.fit(typed, encoded, rng), encoded, k, rng
            )
            typed, encoded = replace(typed, factors=factors), encoded._replace(scores=scores)
        return typed, encoded, further
    outer = NodeEncoder.fit(graph, rng, position) if enriched else None
    inner = outer.encoder if outer else Encoder.fit(graph, False, nodes_are_samples=True)
    encoded = inner.transform(graph)
    if k:
        inner, encoded, further = find_factors(inner, encoded, NodeDescriptors, k, rng)
    return (
        (replace(outer, encoder=inner), outer.smooth(encoded), further)
        if outer
        else (inner, encoded, further)
    )


def as_given(encoder: FeatureEncoder) -> Encoder | NodeEncoder | TypedEncoder:
    """Return the encoder without any weights that were learnt for the edges."""
    return encoder.encoder if isinstance(encoder, Reweighted) else encoder


def without_factors(encoder: FeatureEncoder) -> Encoder | TypedEncoder:
    """Return the encoder whose output the factors are measured on."""
    encoder = as_given(encoder)
    return replace(encoder.encoder if isinstance(encoder, NodeEncoder) else encoder, factors=None)
