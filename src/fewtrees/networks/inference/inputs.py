"""Inputs: each gives a vector for every distinct word, or with an encoder for every word."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewtrees.features.numbering import Numbered
from fewtrees.features.vocabulary import GLOSS_STATES, LEXICON, VECTORS, Vocabularies
from fewtrees.networks.inference.weights import ModuleWeights
from fewtrees.networks.spec import (
    BAG_GAIN,
    ConvolutionSpec,
    EmbeddingSpec,
    EncoderSpec,
    GlossEncoderSpec,
    HintSpec,
    InputSpec,
    LexiconSpec,
    VectorsSpec,
)
from fewtrees.utils.arrays import Ints, Singles, compiled


class Input(NamedTuple):
    """One input of a network. `encode` gives a row for each distinct word, or with no `feature` for every word."""

    feature: str | None
    encode: Callable[[Numbered], Singles]


def build_input(spec: InputSpec, weights: ModuleWeights, vocabularies: Vocabularies) -> Input | None:
    """Return the input that the spec describes, or None if training left it out."""
    match spec:
        case EmbeddingSpec():
            return _bag(spec.feature, weights)
        case HintSpec() if "vectors" in weights:
            return _bag(spec.hint, weights)
        case LexiconSpec() if "vectors" in weights:
            return _bag(LEXICON, weights)
        case ConvolutionSpec():
            return _convolution(spec, weights)
        case VectorsSpec() if (table := vocabularies.vectors) is not None:
            return Input(VECTORS, lambda batch: _fixed(table, batch.features[VECTORS]))
        case EncoderSpec() if "mix" in weights:
            mix, projection = np.exp(weights["mix"]) / np.exp(weights["mix"]).sum(), weights.linear("projection")
            return Input(None, lambda batch: projection(mix @ batch.encoder_states))
        case GlossEncoderSpec() if "weight" in weights:
            matrix = weights["weight"].T
            return Input(GLOSS_STATES, lambda batch: batch.features[GLOSS_STATES].astype(np.float32) @ matrix)
    return None


def _bag(feature: str, weights: ModuleWeights) -> Input:
    vectors = weights["vectors"] * BAG_GAIN
    return Input(feature, lambda batch: _sums(vectors, batch.features[feature]))


def _fixed(table: np.ndarray, items: Ints) -> Singles:
    vectors: Singles = table[items[:, 0] - 1].astype(np.float32) * (items > 0)
    return vectors


def _convolution(spec: ConvolutionSpec, weights: ModuleWeights) -> Input:
    filters = weights["filters.weight"].reshape(spec.size, spec.width, spec.item_size)
    # What each item adds at each place in a window.
    responses, bias = weights["vectors.weight"] @ filters.transpose(1, 2, 0).copy(), weights["filters.bias"]
    return Input(spec.feature, lambda batch: _pooled(responses, bias, batch.features[spec.feature]))


@compiled
def _sums(vectors: Singles, items: Ints) -> Singles:
    sums = np.zeros((len(items), vectors.shape[1]), np.float32)
    for row in range(len(items)):
        for item in items[row]:
            if item:
                for unit in range(vectors.shape[1]):
                    sums[row, unit] += vectors[item, unit]
    return sums


@compiled
def _pooled(responses: Singles, bias: Singles, items: Ints) -> Singles:
    """responses: [window's width, items, size]. The rectified maximum over the windows that start at a known item."""
    pooled, window = np.zeros((len(items), len(bias)), np.float32), np.empty_like(bias)
    for row in range(len(items)):
        for start in range(items.shape[1]):
            if not items[row, start]:
                continue
            for unit in range(len(bias)):
                window[unit] = bias[unit]
            for place in range(min(len(responses), items.shape[1] - start)):
                item = items[row, start + place]
                if item:
                    for unit in range(len(bias)):
                        window[unit] += responses[place, item, unit]
            for unit in range(len(bias)):
                pooled[row, unit] = max(pooled[row, unit], window[unit])
    return pooled
