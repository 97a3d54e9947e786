"""The whole network, and its pass over a batch."""

import numpy as np

from fewtrees.features.numbering import Numbered
from fewtrees.features.vocabulary import TagColumn, Vocabularies
from fewtrees.networks.inference.bilstm import BiLSTM, Walk
from fewtrees.networks.inference.inputs import build_input
from fewtrees.networks.inference.scorers import ArcScorer, LabelScorer, RelationScorer
from fewtrees.networks.inference.weights import ModuleWeights
from fewtrees.networks.scores import StoredWeights
from fewtrees.networks.spec import BiLSTMSpec, GraphSpec, ItemLSTMSpec, Names, NetworkSpec, ProductSpec, ReachSpec
from fewtrees.utils.arrays import Floats, Ints, Singles


def is_covered(spec: NetworkSpec) -> bool:
    """Return whether every part of this network exists in numpy. That is not so for most of the papers' networks."""
    return (
        isinstance(spec.parser, GraphSpec)
        and isinstance(spec.parser.arcs, ReachSpec)
        and isinstance(spec.parser.relations, ProductSpec)
        and all(isinstance(layer, BiLSTMSpec) for layer in spec.layers.values())
        and not any(tagger.squash for tagger in spec.taggers.values())
        and not (spec.input_of(ItemLSTMSpec) or spec.auxiliary or spec.reads_counts())
    )


class NumpyNetwork:
    """The numpy twin of `JointNetwork`, which takes a numbered batch and returns its `Scores`."""

    def __init__(self, spec: NetworkSpec, vocabularies: Vocabularies, stored: StoredWeights):
        self.spec = spec
        weights = ModuleWeights(stored)
        inputs = {
            name: build_input(input_spec, weights.of(f"inputs.{name}.encode"), vocabularies)
            for name, input_spec in spec.inputs.items()
        }
        self.inputs = {name: source for name, source in inputs.items() if source}
        layers = {name: layer for name, layer in spec.layers.items() if isinstance(layer, BiLSTMSpec)}
        self.layers = {name: BiLSTM(layer, weights.of(f"layers.{name}")) for name, layer in layers.items()}
        self.added = {
            name: {added: weights.linear(f"added.{name}.{added}") for added in layer.adds if added in self.inputs}
            for name, layer in layers.items()
        }
        self.reads = {name: layer.reads for name, layer in layers.items()}
        self.taggers = {
            column: LabelScorer(weights.of(f"taggers.{column}.labels"), vocabularies.label_parts(column))
            for column in spec.taggers
            if column in vocabularies.items
        }
        self.root = weights["parser.root"]
        self.arcs = ArcScorer(weights.of("parser.arcs"))
        self.relations = RelationScorer(weights.of("parser.relations"), vocabularies.label_parts("deprel"))

    def __call__(self, batch: Numbered) -> "NumpyScores":
        return NumpyScores(self, batch)


class NumpyScores:
    """One network's pass over one batch.

    The layers and the arcs are computed when it is made, since several networks can do that side by side.
    """

    def __init__(self, network: NumpyNetwork, batch: Numbered):
        self._network, self._batch = network, batch
        self._tables = {name: source.encode(batch) for name, source in network.inputs.items()}
        # Words that look alike share a row of these tables, and the work on it.
        self._shared = {name for name, source in network.inputs.items() if source.feature}
        walk = Walk(batch.lengths)
        for name, layer in network.layers.items():
            self._tables[name] = layer(*self._input_of(name), walk)
        self._parser_states = np.vstack([network.root, self._joined(network.spec.parser.reads)])
        self._arcs = network.arcs(self._parser_states, batch.lengths)

    def tags(self, column: TagColumn, words: Ints) -> Singles:
        states = self._joined(self._network.spec.taggers[column].reads)
        return self._network.taggers[column](states if len(words) == len(states) else states[words])

    def arcs(self) -> Floats:
        return self._arcs

    def relations(self, sentences: Ints, words: Ints, heads: Ints) -> Singles:
        before = (self._batch.lengths.cumsum() - self._batch.lengths)[sentences]
        return self._network.relations(self._parser_states, before + words + 1, (before + heads) * (heads > 0))

    def _input_of(self, layer: str) -> tuple[Singles, Ints]:
        """Return a layer's input as a table, and each word's row in it."""
        reads = tuple(name for name in self._network.reads[layer] if name in self._tables)
        # Most text comes with no hints, and those add nothing.
        added = {name: project for name, project in self._network.added[layer].items() if self._tables[name].any()}
        if self._shared.issuperset([*reads, *added]):
            table = np.concatenate([self._tables[name] for name in reads], 1)
            return sum((project(self._tables[name]) for name, project in added.items()), table), self._batch.forms
        table = sum((project(self._joined((name,))) for name, project in added.items()), self._joined(reads))
        return table, np.arange(len(table))

    def _joined(self, names: Names) -> Singles:
        """Return these inputs' and layers' vectors, joined into [W, size]."""
        tables = [(self._tables[name], name in self._shared) for name in names if name in self._tables]
        parts = [table[self._batch.forms] if is_shared else table for table, is_shared in tables]
        return np.concatenate(parts, 1) if len(parts) > 1 else parts[0]
