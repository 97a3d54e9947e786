"""Going on from a starter: how gently a treebank of each size tunes it, and the network that the new model has."""

import math
from collections.abc import Container, Iterable, Mapping
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from fewtrees.corpus.sentence import Sentence
from fewtrees.networks.spec import BiLSTMSpec, EncoderSpec, NetworkSpec
from fewtrees.training.data.hint_sampling import HintSettings
from fewtrees.utils.settings import Count, NonNegative, Positive, Settings, Share

# A treebank may have this share of stray labels, and still be in the starter's scheme.
_STRAY_LABELS = 0.02
_FULL_PACE_WORDS = 12_000
# The least share of `max_epochs_share`. It gives 20 trees about 16 epochs, and more make them worse.
_LEAST_EPOCHS = 0.12
# The layers that read counts multiply their weights by each other, and diverge at steps near the usual size.
_COUNTS_SHARE = 0.17
# A shortened training has half the epochs. Larger steps and less dropout make up for that, by these factors.
_SHORT_EPOCHS = 0.5
_SHORT_RATE = 1.6
_SHORT_TAGGER_RATE = 3.0
_SHORT_DROPOUT = 0.4
# How far treebanks of so many words are shortened. Smaller ones train in seconds anyway, and would be calibrated worse.
_SHORTENING = {500: 0.0, 1000: 1.0, 3000: 1.0, 5000: 0.0}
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
    # The starter's own weights take steps that are smaller still, by a share that grows from this one.
    min_inherited_share: Positive = 1.0
    # With few trees, more sentences are shown their tags: this much weight more in `hints.shown`.
    tagged_weight: NonNegative = 0.0
    # An encoder's states let a network learn a few trees by heart. So it takes smaller steps, and often goes without.
    encoder_rate_share: Positive = 1.0
    encoder_dropout: Share = 0.0
    # Sentences without arcs are trained on up to this share of the words in trees. The others are only counted.
    unparsed_share: NonNegative | None = None
    # Whether a treebank of about a hundred trees has a shortened training, where nothing but the starter helps it.
    shortened: bool = False

    def most_words(self, has_encoder: bool) -> int:
        """Return the size of the largest treebank that starts from a starter by itself."""
        return (self.encoder_words if has_encoder else None) or self.words

    def epochs_share(self, words: int) -> float:
        """Return what the usual number of epochs is multiplied by, for a treebank of this size."""
        share = self.max_epochs_share * max(float(_pace(words) ** 1.5), _LEAST_EPOCHS)
        return share * self._if_shortened(_SHORT_EPOCHS, words)

    def rate_share(self, words: int, has_encoder: bool) -> float:
        """Return what every step size is multiplied by."""
        share = max(_pace(words), self.min_rate_share) * (self.encoder_rate_share if has_encoder else 1)
        return share * self._if_shortened(_SHORT_RATE, words)

    def paces(
        self, names: Iterable[str], inherited: Container[str], counted: Container[str], words: int
    ) -> dict[str, float]:
        """Return a further factor on the steps of each of the weights with these names.

        What the starter has learned must move little, and so must the projections that add to its layers. A new tagger
        starts from nothing, and keeps the usual steps. `counted` names the inputs that read counts.
        """
        rate_share = self.rate_share(words, has_encoder=False)
        inherited_share = max(_pace(words), self.min_inherited_share)
        paces = {}
        for name in names:
            if any(part in counted for part in name.split(".")):
                paces[name] = min(inherited_share, _COUNTS_SHARE / rate_share)
            elif name.startswith("added.") or (name in inherited and not name.startswith("inputs.gloss.")):
                paces[name] = inherited_share
            elif name.startswith("taggers."):
                paces[name] = self._if_shortened(_SHORT_TAGGER_RATE, words) / rate_share
        return paces

    def with_more_tags(self, hints: HintSettings, words: int) -> HintSettings:
        """Return hints that show tags more often. A short training would otherwise hardly learn to parse from them."""
        weight = self.tagged_weight * (1 - _pace(words))
        return replace(hints, shown=(*hints.shown, ("given gloss listed", weight))) if weight else hints

    def with_dropout(self, network: NetworkSpec, words: int) -> NetworkSpec:
        """Return the network with less dropout, since a short training has less time to overfit."""
        shortening = self._if_shortened(_SHORT_DROPOUT, words)
        factor = math.sqrt(self.max_epochs_share) * shortening
        least = self.encoder_dropout * (1 - _pace(words))

        def eased(spec: Any) -> Any:
            return replace(spec, dropout=spec.dropout * factor)

        inputs = {
            name: replace(spec, dropout=max(spec.dropout, least)) if isinstance(spec, EncoderSpec) else spec
            for name, spec in network.inputs.items()
        }
        layers = {name: eased(layer) for name, layer in network.layers.items()}
        taggers = {column: replace(spec, dropout=spec.dropout * shortening) for column, spec in network.taggers.items()}
        return replace(network, inputs=inputs, layers=layers, taggers=taggers, parser=eased(network.parser))

    def _if_shortened(self, factor: float, words: int) -> float:
        """Return the factor if a treebank of this size is shortened, 1 if it is not, or a value on the way between."""
        extent = np.interp(words, list(_SHORTENING), list(_SHORTENING.values())) if self.shortened else 0
        return float(factor**extent)


def _pace(words: int) -> float:
    """Return how far a treebank of this size is on the way to ordinary training, from 0 to 1."""
    return min(math.sqrt(words / _FULL_PACE_WORDS), 1.0)


def shares_labels(sentences: list[Sentence], column: str, known: Mapping[str, list[str]]) -> bool:
    """Return whether this column is filled from the starter's labels, subtypes aside."""
    labels = [label.partition(":")[0] for s in sentences for word in s.words if (label := getattr(word, column))]
    return bool(labels) and sum(label not in known[column] for label in labels) <= _STRAY_LABELS * len(labels)


def fits(network: NetworkSpec, starter: NetworkSpec) -> bool:
    """Return whether a network has the sizes of a starter's, or of an earlier model's, so that it can go on from it."""

    def sizes(spec: NetworkSpec) -> Any:
        inputs = {name: spec.inputs.get(name, source) for name, source in starter.inputs.items()}
        return _without_free_keys(msgspec.to_builtins([inputs, spec.layers, spec.parser, spec.reads_tags()]))

    return all(isinstance(layer, BiLSTMSpec) for layer in starter.layers.values()) and sizes(network) == sizes(starter)


def extended(starter: NetworkSpec, network: NetworkSpec) -> NetworkSpec:
    """Return a network whose layers read what the starter's did, with the inputs of `network` added to that."""
    inputs = starter.inputs | network.inputs
    layers = {}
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
