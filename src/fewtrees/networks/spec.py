"""A network's frozen description: named inputs, named layers, and heads that name what they read."""

from typing import Annotated

from msgspec import Meta
from torch import nn

from fewtrees.features.forms import Feature
from fewtrees.features.vocabulary import TagColumn
from fewtrees.settings import Count, Settings, Share

Names = Annotated[tuple[str, ...], Meta(min_length=1)]


class _InputSpec(Settings, frozen=True, tag_field="kind", kw_only=True):
    # The chance that a word goes without this input in a training step.
    dropout: Share = 0.0


class LearnedSpec(_InputSpec, frozen=True):
    feature: Feature
    size: Count
    min_count: Count = 1


class EmbeddingSpec(LearnedSpec, frozen=True, tag="embedding"):
    """The sum of the vectors of a feature's items."""


class ConvolutionSpec(LearnedSpec, frozen=True, tag="convolution"):
    """Filters over a feature's sequence of items, max-pooled."""

    item_size: Count = 32
    width: Count = 3


class ItemLSTMSpec(LearnedSpec, frozen=True, tag="lstm"):
    """The last states of a BiLSTM over a feature's sequence of items, projected."""

    item_size: Count = 32
    hidden_size: Count = 100


class VectorsSpec(_InputSpec, frozen=True, tag="vectors"):
    """Pretrained vectors, which stay as they are. When training is given none, this input is left out."""


InputSpec = EmbeddingSpec | ConvolutionSpec | ItemLSTMSpec | VectorsSpec


class BiLSTMSpec(Settings, frozen=True, tag_field="kind", tag="bilstm"):
    reads: Names
    # Units in each direction.
    size: Count
    depth: Count = 1
    dropout: Share = 0.0
    residual: bool = False


class TaggerSpec(Settings, frozen=True):
    reads: Names
    dropout: Share = 0.0
    # Pass the scores through tanh before the softmax, as Shareghi et al. write it.
    squash: bool = False


class _ScorerSpec(Settings, frozen=True, tag_field="kind"):
    size: Count


class MLPSpec(_ScorerSpec, frozen=True, tag="mlp"):
    """V tanh(W head + W' dependent + b), as in Kiperwasser and Goldberg (2016)."""


class BiaffineSpec(_ScorerSpec, frozen=True, tag="biaffine"):
    """As in Dozat and Manning (2017)."""


class ReachSpec(_ScorerSpec, frozen=True, tag="reach"):
    """For arcs: biaffine, plus how far an arc reaches and what it passes over."""

    # How many kinds of word are counted between a dependent and its head.
    between_size: Count


class ProductSpec(_ScorerSpec, frozen=True, tag="product"):
    """For relations: linear in the two words and their product, at a small part of a biaffine's cost."""


class ParserSpec(Settings, frozen=True):
    reads: Names
    arcs: MLPSpec | BiaffineSpec | ReachSpec
    relations: MLPSpec | BiaffineSpec | ProductSpec
    dropout: Share = 0.0


class DiscriminatorSpec(Settings, frozen=True):
    reads: Names


class NetworkSpec(Settings, frozen=True):
    """`taggers` fill the output's columns. `auxiliary`, a UPOS tagger, and `discriminator` serve training only."""

    inputs: dict[str, InputSpec]
    layers: dict[str, BiLSTMSpec]
    parser: ParserSpec
    taggers: dict[TagColumn, TaggerSpec] = {}
    auxiliary: TaggerSpec | None = None
    discriminator: DiscriminatorSpec | None = None
    # Every form is replaced by its UPOS.
    delexicalised: bool = False

    def __post_init__(self) -> None:
        for name in (*self.inputs, *self.layers):
            if not name or "." in name or "/" in name or hasattr(nn.ModuleDict(), name):
                raise ValueError(f"'{name}' cannot name an input or a layer")
        known = set(self.inputs)
        for name, layer in self.layers.items():
            _check_reads(name, layer.reads, known)
            if name in known:
                raise ValueError(f"'{name}' names both an input and a layer")
            known.add(name)
        heads = {"parser": self.parser, "auxiliary": self.auxiliary, "discriminator": self.discriminator}
        for name, head in (*heads.items(), *self.taggers.items()):
            if head:
                _check_reads(name, head.reads, known)

    def reads_tags(self) -> bool:
        sources = self.inputs.values()
        return self.delexicalised or any(isinstance(s, LearnedSpec) and s.feature == "tag" for s in sources)


def _check_reads(reader: str, reads: Names, known: set[str]) -> None:
    for name in reads:
        if name not in known:
            raise ValueError(f"'{reader}' reads '{name}', which is no input or earlier layer")
