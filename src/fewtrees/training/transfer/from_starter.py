"""Going on from a starter: which one suits a treebank, and the recipe and the labels that the new model then has."""

import math
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from fewtrees.corpus.sentence import Sentence
from fewtrees.networks.spec import BiLSTMSpec, EncoderSpec, NetworkSpec
from fewtrees.utils.settings import Count, NonNegative, Positive, Settings, Share

# A treebank may have this share of stray labels, and still be in the starter's scheme.
_STRAY_LABELS = 0.02
_FULL_PACE_WORDS = 12_000
# Of `max_epochs_share`. More epochs than this add nothing to 100 trees, and make an annotator wait.
_LEAST_EPOCHS = 3 / 8
# The keys that may differ between two networks whose weights fit each other.
_FREE_KEYS = ("reads", "adds", "dropout", "unit_dropout", "min_count", "depths", "eight_bit")


class StarterSettings(Settings, frozen=True):
    """A treebank of up to `words` starts from a starter by itself.

    The fewer its trees, the sooner a starter has learned all that they can teach, and the more it has to lose. So
    the epochs and the steps are a share of the usual ones that grows with the treebank, within these bounds.
    """

    words: Count
    # The limit with an encoder, if it is another. A network that is made for the encoder soon overtakes the starter's.
    encoder_words: Count | None = None
    # The limit for relations that are not UD's, which take only the layers below the labels.
    other_scheme_words: NonNegative = 0
    max_epochs_share: Positive = 1.0
    min_rate_share: Positive = 1.0
    # An encoder's states let a network learn a few trees by heart. So it takes smaller steps, and often goes without.
    encoder_rate_share: Positive = 1.0
    encoder_dropout: Share = 0.0
    # Sentences without arcs are trained on up to this share of the words in trees. The others are only counted.
    unparsed_share: NonNegative | None = None

    def most_words(self, has_encoder: bool) -> int:
        return (self.encoder_words if has_encoder else None) or self.words

    def epochs_share(self, words: int) -> float:
        return min(_pace(words), self.max_epochs_share * max(_pace(words) ** 2, _LEAST_EPOCHS))

    def rate_share(self, words: int, has_encoder: bool) -> float:
        return max(_pace(words), self.min_rate_share) * (self.encoder_rate_share if has_encoder else 1)

    def with_dropout(self, network: NetworkSpec, words: int) -> NetworkSpec:
        """A training that is cut short has less time to overfit, and cannot afford the usual dropout."""
        factor, least = math.sqrt(self.epochs_share(words) / _pace(words)), self.encoder_dropout * (1 - _pace(words))

        def eased(spec: Any) -> Any:
            return replace(spec, dropout=spec.dropout * factor)

        inputs = {
            name: replace(spec, dropout=max(spec.dropout, least)) if isinstance(spec, EncoderSpec) else spec
            for name, spec in network.inputs.items()
        }
        layers = {name: eased(layer) for name, layer in network.layers.items()}
        return replace(network, inputs=inputs, layers=layers, parser=eased(network.parser))


def _pace(words: int) -> float:
    return min(math.sqrt(words / _FULL_PACE_WORDS), 1.0)


def shares_labels(sentences: list[Sentence], column: str, known: Mapping[str, list[str]]) -> bool:
    """Whether this column is filled from the starter's labels, subtypes aside."""
    labels = [label.partition(":")[0] for s in sentences for word in s.words if (label := getattr(word, column))]
    return bool(labels) and sum(label not in known[column] for label in labels) <= _STRAY_LABELS * len(labels)


def fits(network: NetworkSpec, starter: NetworkSpec) -> bool:
    """Whether `extended` can join them. `starter` may also be that of any earlier model."""

    def sizes(spec: NetworkSpec) -> Any:
        inputs = {name: spec.inputs.get(name, its) for name, its in starter.inputs.items()}
        return _without_free_keys(msgspec.to_builtins([inputs, spec.layers, spec.parser, spec.reads_tags()]))

    return all(isinstance(layer, BiLSTMSpec) for layer in starter.layers.values()) and sizes(network) == sizes(starter)


def extended(starter: NetworkSpec, network: NetworkSpec) -> NetworkSpec:
    """The starter's layers read what they did. The inputs that only `network` has are added to that."""
    inputs, layers = starter.inputs | network.inputs, {}
    for name, layer in network.layers.items():
        old = starter.layers[name]
        assert isinstance(old, BiLSTMSpec) and isinstance(layer, BiLSTMSpec)
        adds = [n for n in dict.fromkeys(old.adds + layer.reads + layer.adds) if n in inputs and n not in old.reads]
        layers[name] = replace(layer, reads=old.reads, adds=tuple(adds))
    return replace(network, inputs=inputs, layers=dict(layers))


def _without_free_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_free_keys(item) for key, item in value.items() if key not in _FREE_KEYS}
    return list(map(_without_free_keys, value)) if isinstance(value, list | tuple) else value
