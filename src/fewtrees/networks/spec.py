"""A network's frozen description: named inputs, named layers, and heads that name what they read."""

from typing import Annotated

from msgspec import Meta

from fewtrees.features.forms import Feature
from fewtrees.features.vocabulary import TagColumn
from fewtrees.settings import Count, Settings, Share

Names = Annotated[tuple[str, ...], Meta(min_length=1)]


class _InputSpec(Settings, frozen=True, tag_field="kind"):
    feature: Feature
    size: Count
    min_count: Count = 1
    # The chance that a word goes without this input in a training step.
    dropout: Share = 0.0


class EmbeddingSpec(_InputSpec, frozen=True, tag="embedding"):
    """The sum of the vectors of a feature's items."""


class ConvolutionSpec(_InputSpec, frozen=True, tag="convolution"):
    """Filters over a feature's sequence of items, max-pooled."""

    item_size: Count = 32
    width: Count = 3


class BiLSTMSpec(Settings, frozen=True, tag_field="kind", tag="bilstm"):
    reads: Names
    # Units in each direction.
    size: Count
    depth: Count = 1
    dropout: Share = 0.0


class TaggerSpec(Settings, frozen=True):
    reads: Names
    dropout: Share = 0.0


class BiaffineSpec(Settings, frozen=True, tag_field="kind", tag="biaffine"):
    reads: Names
    arc_size: Count
    relation_size: Count
    # How many kinds of word are counted between a dependent and its head.
    between_size: Count
    dropout: Share = 0.0


class NetworkSpec(Settings, frozen=True):
    inputs: dict[str, EmbeddingSpec | ConvolutionSpec]
    layers: dict[str, BiLSTMSpec]
    taggers: dict[TagColumn, TaggerSpec]
    parser: BiaffineSpec

    def __post_init__(self) -> None:
        known = set(self.inputs)
        for name, layer in self.layers.items():
            _check_reads(name, layer.reads, known)
            if name in known:
                raise ValueError(f"'{name}' names both an input and a layer")
            known.add(name)
        for column, tagger in self.taggers.items():
            _check_reads(column, tagger.reads, known)
        _check_reads("parser", self.parser.reads, known)


def _check_reads(reader: str, reads: Names, known: set[str]) -> None:
    for name in reads:
        if name not in known:
            raise ValueError(f"'{reader}' reads '{name}', which is no input or earlier layer")
