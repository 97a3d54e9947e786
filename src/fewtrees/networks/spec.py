"""A network's frozen description: named inputs, named layers, and heads that name what they read."""

from typing import Annotated, Literal, TypeVar

from msgspec import Meta

from fewtrees.features.counts.knowledge import CountSource
from fewtrees.features.forms import Feature
from fewtrees.features.hints import Hint
from fewtrees.features.vocabulary import TagColumn
from fewtrees.utils.settings import Count, Settings, Share

Names = Annotated[tuple[str, ...], Meta(min_length=1)]

# Signed distances from dependent to head fall into bands that end at these.
DISTANCE_EDGES = (-20, -12, -8, -6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 7, 11, 19)
# A vector is updated only when its item occurs, so it is scaled up to keep pace with the dense layers.
BAG_GAIN = 3
# The slope of a leaky ReLU below zero.
LEAK = 0.1


class _InputSpec(Settings, frozen=True, tag_field="kind", kw_only=True):
    # The chance that a word goes without this input in a training step.
    dropout: Share = 0.0


class LearnedSpec(_InputSpec, frozen=True):
    """An input whose vectors are learned for a feature's items. Items rarer than `min_count` are unknown."""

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


class LexiconSpec(_InputSpec, frozen=True, tag="lexicon"):
    """The sum of the vectors of all that a lexicon says a word could be. Without one, this input is left out."""

    size: Count


class EncoderSpec(_InputSpec, frozen=True, tag="encoder"):
    """A learned mix of a pretrained encoder's layers, projected. Without an encoder, this input is left out."""

    size: Count
    # The layers, as shares of the encoder's depth.
    depths: Annotated[tuple[Annotated[float, Meta(gt=0, le=1)], ...], Meta(min_length=1)]
    # The dropout of single numbers of the mix.
    unit_dropout: Share = 0.0
    # Run the encoder in 8 bits, if the processor is quick at that and the states hardly change.
    eight_bit: bool = False


class HintSpec(_InputSpec, frozen=True, tag="hint"):
    """The sum of the vectors of a hint's items. Where training sees no such hint, this input is left out."""

    hint: Hint
    size: Count
    min_count: Count = 1


class GlossEncoderSpec(_InputSpec, frozen=True, tag="gloss-encoder"):
    """The encoder's state for the stem of a word's gloss, projected. It needs an encoder, and glosses."""

    size: Count


class CountsSpec(_InputSpec, frozen=True, tag="counts"):
    """A layer over what was counted in confirmed trees and unparsed text (see features/counts)."""

    source: CountSource
    size: Count
    # The dropout of single numbers of a vector.
    unit_dropout: Share = 0.0


InputSpec = (
    EmbeddingSpec
    | ConvolutionSpec
    | ItemLSTMSpec
    | VectorsSpec
    | LexiconSpec
    | EncoderSpec
    | HintSpec
    | GlossEncoderSpec
    | CountsSpec
)
S = TypeVar("S", bound=_InputSpec)


class _LayerSpec(Settings, frozen=True, tag_field="kind"):
    pass


class BiLSTMSpec(_LayerSpec, frozen=True, tag="bilstm"):
    """A stack of bidirectional LSTMs over the inputs and layers that it reads."""

    reads: Names
    # Units in each direction.
    size: Count
    depth: Count = 1
    dropout: Share = 0.0
    residual: bool = False
    # Inputs that are projected and added to what it reads, so that a trained layer can be given new ones.
    adds: tuple[str, ...] = ()


class WindowSpec(_LayerSpec, frozen=True, tag="window"):
    """One layer of ReLUs over a word and its neighbours."""

    reads: Names
    size: Count
    # How many words to each side are read, for each of `reads`. The default is 0.
    radius: dict[str, Annotated[int, Meta(ge=0, le=20)]] = {}
    dropout: Share = 0.0


class PredictedTagsSpec(_LayerSpec, frozen=True, tag="predicted-tags"):
    """The mean embedding under the auxiliary tagger's distribution, or that of a given tag. No gradient passes."""

    size: Count
    # Training sees the guesses of this many taggers, each on the fold that it was denied; with 0, the gold tags.
    folds: Annotated[int, Meta(ge=0, le=100)] = 5


LayerSpec = BiLSTMSpec | WindowSpec | PredictedTagsSpec
TagSet = Literal["upos", "xpos"]


class TaggerSpec(Settings, frozen=True):
    """A linear scorer of one column's labels."""

    reads: Names
    dropout: Share = 0.0
    # Pass the scores through tanh before the softmax, as Shareghi et al. write it.
    squash: bool = False


class AuxiliarySpec(TaggerSpec, frozen=True):
    """A tagger whose loss, or whose guesses, help the parser."""

    column: TagSet = "upos"
    # Fill that column of the output, in place of any tagger in `taggers`.
    fills: bool = False
    # The inputs of which it has separate copies, which it passes through any layer that it shares.
    private: tuple[str, ...] = ()


class _ScorerSpec(Settings, frozen=True, tag_field="kind"):
    size: Count


class MLPSpec(_ScorerSpec, frozen=True, tag="mlp"):
    """A scorer with one hidden layer, V tanh(W head + W' dependent + b), as in Kiperwasser and Goldberg (2016)."""


class BiaffineSpec(_ScorerSpec, frozen=True, tag="biaffine"):
    """The biaffine scorer of Dozat and Manning (2017)."""


class ReachSpec(_ScorerSpec, frozen=True, tag="reach"):
    """A biaffine scorer of arcs that also scores how far an arc reaches and what it passes over."""

    # How many kinds of word are counted between a dependent and its head.
    between_size: Count


class ProductSpec(_ScorerSpec, frozen=True, tag="product"):
    """A scorer of relations that is linear in the two words and their product, and far cheaper than a biaffine one."""


class GraphSpec(Settings, frozen=True, tag_field="kind", tag="graph"):
    """A graph-based parser, which scores every possible arc, and then the relations of the likely ones."""

    reads: Names
    arcs: MLPSpec | BiaffineSpec | ReachSpec
    relations: MLPSpec | BiaffineSpec | ProductSpec
    dropout: Share = 0.0


class TransitionSpec(Settings, frozen=True, tag_field="kind", tag="transition"):
    """The classifier of Weiss et al. (2015), over what `reads` gives at 20 positions."""

    reads: Names
    # The size of each position's vector, after the projection that they share.
    word_size: Count
    label_size: Count
    size: Count
    dropout: Share = 0.0
    # Without SWAP, the training trees are made projective.
    swap: bool = False
    # The joint system: SHIFT predicts this column, and later moves see the tags.
    shift_tags: TagSet | Literal["none"] = "none"


class DiscriminatorSpec(Settings, frozen=True):
    """A head that guesses which of two tasks a word's state was made for, for the adversarial loss."""

    reads: Names


class NetworkSpec(Settings, frozen=True):
    """The description of a whole network.

    `taggers` fill the output's columns. The `auxiliary` tagger and the `discriminator` mainly shape training.
    """

    inputs: dict[str, InputSpec]
    layers: dict[str, LayerSpec]
    parser: GraphSpec | TransitionSpec
    taggers: dict[TagColumn, TaggerSpec] = {}
    auxiliary: AuxiliarySpec | None = None
    discriminator: DiscriminatorSpec | None = None
    # Every form is replaced by its UPOS.
    delexicalised: bool = False
    # With "glorot", LSTMs and embeddings start as they do in DyNet.
    initialisation: Literal["default", "glorot"] = "default"

    def __post_init__(self) -> None:
        if self.auxiliary and self.auxiliary.private:
            _check_reads("auxiliary", self.auxiliary.private, set(self.inputs))
            if self.auxiliary.fills or self.predicted_tags:
                raise ValueError("a tagger with private inputs only teaches, so nothing can use its tags")
        for name in (*self.inputs, *self.layers):
            if not name or "." in name or "/" in name:
                raise ValueError(f"'{name}' cannot name an input or a layer")
        known = set(self.inputs)
        for name, layer in self.layers.items():
            if isinstance(layer, PredictedTagsSpec):
                if not self.auxiliary or layer.folds == 1:
                    raise ValueError(f"'{name}' needs an auxiliary tagger, and 0 folds or at least 2")
                _check_reads("auxiliary", self.auxiliary.reads, known)
            else:
                _check_reads(name, layer.reads, known)
            if isinstance(layer, BiLSTMSpec):
                _check_reads(name, layer.adds, set(self.inputs))
            if isinstance(layer, WindowSpec) and (strays := layer.radius.keys() - set(layer.reads)):
                raise ValueError(f"'{name}' has a radius for '{min(strays)}', which it does not read")
            if name in known:
                raise ValueError(f"'{name}' names both an input and a layer")
            known.add(name)
        heads = {"parser": self.parser, "auxiliary": self.auxiliary, "discriminator": self.discriminator}
        for name, head in (*heads.items(), *self.taggers.items()):
            if head:
                _check_reads(name, head.reads, known)

    @property
    def shift_column(self) -> TagSet | None:
        """The tag column that a transition parser's SHIFT predicts, if there is one."""
        parser = self.parser
        return parser.shift_tags if isinstance(parser, TransitionSpec) and parser.shift_tags != "none" else None

    @property
    def predicted_tags(self) -> PredictedTagsSpec | None:
        return next((layer for layer in self.layers.values() if isinstance(layer, PredictedTagsSpec)), None)

    def input_of(self, kind: type[S]) -> S | None:
        """Return the first input of this kind, or None."""
        return next((source for source in self.inputs.values() if isinstance(source, kind)), None)

    def hints(self) -> dict[Hint, HintSpec]:
        return {source.hint: source for source in self.inputs.values() if isinstance(source, HintSpec)}

    def taught_columns(self) -> list[TagSet]:
        """Return the tag columns that the auxiliary tagger and SHIFT are trained on."""
        return [column for column in (self.auxiliary and self.auxiliary.column, self.shift_column) if column]

    def filled_columns(self) -> list[TagColumn]:
        """Return the tag columns that the network can predict for the output."""
        filled = self.auxiliary.column if self.auxiliary and self.auxiliary.fills else None
        return [column for column in dict.fromkeys([*self.taggers, filled, self.shift_column]) if column]

    def reads_counts(self) -> bool:
        return self.input_of(CountsSpec) is not None

    def reads_tags(self) -> bool:
        """Return whether the network needs UPOS as input."""
        sources = self.inputs.values()
        return self.delexicalised or any(isinstance(s, LearnedSpec) and s.feature == "tag" for s in sources)


def _check_reads(reader: str, reads: Names, known: set[str]) -> None:
    for name in reads:
        if name not in known:
            raise ValueError(f"'{reader}' reads '{name}', which is no input or earlier layer")
